import { api } from "../api/client";
import { useLive } from "../state/store";

export const hasFrontmatter = (text: string): boolean => /^\s*(---|\+\+\+)/.test(text);

/** Saves the text as a new skill, and gives its id. `formerId` names a text that has no name in it. */
export async function createSkill(content: string, formerId?: string): Promise<string> {
  const { id, path } = await api.checkSkill({ content, id: formerId });
  if (id === null) throw new Error("The text does not load as a skill yet.");
  // Any prose loads as a SKILL.md, and would get every tool.
  if (formerId === undefined && path.endsWith(".md") && !hasFrontmatter(content))
    throw new Error(
      "This is plain text, with no `name` and no limit on its tools. Put its keys above it, as the templates do.",
    );
  // Saving under an id that is in use would replace that skill.
  if (useLive.getState().defaultSkills.has(id))
    throw new Error(`There is a skill called ${id} already. Give this one another name.`);
  await api.saveSkill(id, { content });
  return id;
}
