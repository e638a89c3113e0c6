// What can follow `/` in the composer.

import { CornerDownRight, Sparkles, Workflow } from "lucide-react";
import { commandIn } from "../skills/describe";
import { type Choice, search } from "../ui/choices";
import { type Catalog, commandFor } from "./commands";

/** A choice's label is the text that it puts in the composer. */
export function completions(draft: string, catalog: Catalog): Choice[] {
  const { commands, skills, pipelines } = catalog;
  const pinning = /^[/!]skill \S*$/i.test(draft);
  if (!pinning && !/^[/!]\S*$/.test(draft)) return [];
  const usable = [...skills.values()].filter(({ status }) => status === "ready" || status === "stale");
  const choices = new Map<string, Choice>();
  // The first to claim a name is the one that the server would run.
  const offer = (label: string | undefined, rest: Omit<Choice, "id" | "label">): void => {
    if (label && !choices.has(label)) choices.set(label, { id: label, label, ...rest });
  };
  if (pinning) {
    for (const { id, description } of usable) offer(`/skill ${id}`, { detail: description, icon: Sparkles });
  } else {
    for (const { name, description } of commands)
      offer(`/${name}`, { detail: description, icon: CornerDownRight });
    for (const skill of usable) {
      const hint = skill.argument_hint ?? undefined;
      const keywords = [
        `/${skill.id}`,
        ...skill.triggers.flatMap((trigger) => commandIn(trigger) ?? []),
      ].join(" ");
      offer(commandFor(skill, catalog), { hint, detail: skill.description, icon: Sparkles, keywords });
    }
    for (const { file } of pipelines.values())
      offer(commandIn(file.trigger ?? ""), { detail: file.description, icon: Workflow });
  }
  const typed = `/${draft.slice(1).toLowerCase()}`;
  const part = typed.slice(pinning ? "/skill ".length : 1);
  const named = [...choices.values()].filter(({ label, keywords = "" }) =>
    `${label} ${keywords}`.toLowerCase().includes(part),
  );
  return [...new Set([...search(named, typed), ...search(named, part)])];
}

/** The filter of a `/skills` command, which the page answers itself with its picker. */
export function pickerFilter(message: string): string | undefined {
  const found = /^[/!]skills(?:\s+(.*))?$/is.exec(message.trim());
  return found ? (found[1] ?? "") : undefined;
}
