// What the palette offers, and how a search narrows it.

import type { ToolInfo } from "../../api/types.gen";
import type { State } from "../../state/reducer";
import { groupBy } from "./graph";
import { firstArguments } from "./parameters";
import type { Blueprint, Kind } from "./stage";

export interface Option {
  key: string;
  group: string;
  kind: Kind | "channel";
  title: string;
  detail: string;
}

export interface Offer extends Option {
  blueprint: Blueprint;
}

const flow = (kind: Kind, title: string, detail: string, blueprint: Blueprint): Offer => ({
  key: `flow:${title}`,
  group: "Flow",
  kind,
  title,
  detail,
  blueprint,
});

const FLOW: Offer[] = [
  flow("branch", "Branch", "If the text or a JSON field matches", {
    id: "branch",
    branch: { cases: [{ label: "match", when: { contains: "yes" } }] },
  }),
  flow("branch", "Classify", "Branch on the model's choice", {
    id: "classify",
    branch: { ask: "Is this a question or a task?", cases: [{ label: "question" }, { label: "task" }] },
  }),
  flow("join", "Join", "Gather parallel branches", { id: "join", join: "text" }),
  flow("approval", "Approval", "A person approves, edits or rejects", {
    id: "review",
    approval: "Go on with this?",
  }),
  flow("from", "From a channel", "Start only for one source", { id: "start", from: "any" }),
  flow("to", "To a channel", "Send the text somewhere", { id: "send", to: "reply" }),
];

function toolStage(tool: ToolInfo): Blueprint {
  return { id: tool.name.split("__").at(-1) ?? tool.name, tool: tool.name, args: firstArguments(tool) };
}

/** Everything that can become a stage of the pipeline `self`. */
export function offersOf(
  { skills, tools, pipelines }: Pick<State, "skills" | "tools" | "pipelines">,
  self: string,
): Offer[] {
  const named = (
    kind: "skill" | "tool" | "pipeline",
    group: string,
    id: string,
    title: string,
    detail: string,
  ): Offer => ({
    key: `${kind}:${id}`,
    group,
    kind,
    title,
    detail,
    blueprint: { id, [kind]: id },
  });
  const usable = [...skills.values()].filter(({ status, ambient }) => status !== "disabled" && !ambient);
  return [
    ...usable
      .sort((a, b) => (a.id < b.id ? -1 : 1))
      .map(({ id, name, description }) => named("skill", "Skills", id, name, description)),
    ...FLOW,
    // The `agent` tools make sense only to a model.
    ...tools
      .filter(({ group }) => group !== "agent")
      .map((tool) => ({
        ...named("tool", "Tools", tool.name, tool.name, tool.description),
        blueprint: toolStage(tool),
      })),
    ...[...pipelines.values()]
      .filter(({ id }) => id !== self)
      .map(({ id, file }) => named("pipeline", "Pipelines", id, file.name ?? id, file.description ?? "")),
  ];
}

export interface Found<T> {
  group: string;
  options: T[];
  /** How many more matched. */
  more: number;
}

const PER_GROUP = 30;

/** The options that hold every word, by group. Those whose title matches come first, and so do their groups. */
export function search<T extends Option>(options: readonly T[], query: string): Found<T>[] {
  const phrase = query.trim().toLowerCase();
  const words = phrase.split(/\s+/);
  const ranks: T[][] = [[], [], [], []];
  for (const option of options) {
    const title = option.title.toLowerCase();
    const text = `${option.key} ${title} ${option.detail}`.toLowerCase();
    if (!words.every((word) => text.includes(word))) continue;
    ranks[[title === phrase, title.startsWith(phrase), title.includes(phrase), true].indexOf(true)]?.push(
      option,
    );
  }
  return [...groupBy(ranks.flat(), ({ group }) => group)].map(([group, all]) => ({
    group,
    options: all.slice(0, PER_GROUP),
    more: Math.max(0, all.length - PER_GROUP),
  }));
}
