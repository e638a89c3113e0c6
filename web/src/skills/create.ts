import { api } from "../api/client";
import { useLive } from "../state/store";

/** The id that the server gives a text with no name. */
const UNNAMED = "new-skill";

export const hasFrontmatter = (text: string): boolean => /^\s*(---|\+\+\+)/.test(text);

/** Saves the text as a new skill, and gives its id. `formerId` names a text that has no name in it. */
export async function createSkill(content: string, formerId?: string): Promise<string> {
  const { id: named, path } = await api.checkSkill({ content });
  if (named === null) throw new Error("The text does not load as a skill yet.");
  const id = named === UNNAMED ? (formerId ?? named) : named;
  // Any prose loads as a SKILL.md, and would get every tool.
  if (formerId === undefined && path.endsWith(".md") && !hasFrontmatter(content))
    throw new Error(
      "This is plain text, with no `name` and no limit on its tools. Put its keys above it, as the templates do.",
    );
  // A new file would shadow a skill of this name in a lower root.
  if (useLive.getState().defaultSkills.has(id))
    throw new Error(`There is a skill called ${id} already. Give this one another name.`);
  // A text with no `name` can get its id only from the URL of a PUT.
  const saved = id === named ? api.createSkill({ content }) : api.saveSkill(id, { content });
  return (await saved).id;
}
