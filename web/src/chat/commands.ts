// Finds the slash command that runs a given skill, also where several skills share a trigger.

import { useShallow } from "zustand/react/shallow";
import type { SkillInfo } from "../api/types.gen";
import { commandIn } from "../skills/describe";
import type { State } from "../state/reducer";
import { useLive } from "../state/store";

export type Catalog = Pick<State, "commands" | "skills" | "pipelines">;

export function useCatalog(): Catalog {
  return useLive(useShallow(({ commands, skills, pipelines }) => ({ commands, skills, pipelines })));
}

/** Stands for a command or a pipeline. No skill has this id. */
const NO_SKILL = "";

/** The server ignores letter case, and takes `!` for `/`. */
const normalised = (command: string): string => `/${command.slice(1).toLowerCase()}`;

const declaredBy = (skill: SkillInfo): string[] =>
  skill.triggers.flatMap((trigger) => commandIn(trigger) ?? []);

let cached: (Catalog & { claims: Map<string, Set<string>> }) | undefined;

/** For each command, the ids of the usable skills that answer to it. */
function claimsIn({ commands, skills, pipelines }: Catalog): Map<string, Set<string>> {
  if (cached?.commands === commands && cached.skills === skills && cached.pipelines === pipelines)
    return cached.claims;
  const claims = new Map<string, Set<string>>();
  function claim(command: string | undefined, id: string): void {
    if (command)
      claims.set(normalised(command), (claims.get(normalised(command)) ?? new Set<string>()).add(id));
  }
  for (const { name } of commands) claim(`/${name}`, NO_SKILL);
  for (const { file } of pipelines.values()) claim(commandIn(file.trigger ?? ""), NO_SKILL);
  for (const skill of skills.values()) {
    if (skill.status !== "ready" && skill.status !== "stale") continue;
    for (const command of [...declaredBy(skill), `/${skill.id}`]) claim(command, skill.id);
  }
  cached = { commands, skills, pipelines, claims };
  return claims;
}

/** A trigger that nothing else shares, or else the skill's id. If that is taken too, only `/skill ID` reaches it. */
export function commandFor(skill: SkillInfo, catalog: Catalog): string {
  const claims = claimsIn(catalog);
  const isOwn = (command: string): boolean =>
    [...(claims.get(normalised(command)) ?? [])].every((id) => id === skill.id);
  return [...declaredBy(skill), `/${skill.id}`].find(isOwn) ?? `/skill ${skill.id}`;
}

/** Takes away the command that a message starts with. Other text that starts with a slash, such as a path, stays. */
export function withoutCommand(message: string, catalog: Catalog): string {
  const [start = "", pinned, command = ""] = /^(?:[/!]skill (\S+)|([/!]\S*))\s*/i.exec(message) ?? [];
  const isCommand =
    pinned === undefined
      ? command.length === 1 || claimsIn(catalog).has(normalised(command))
      : catalog.skills.has(pinned);
  return isCommand ? message.slice(start.length) : message;
}
