// What the palette offers, and how a search narrows it.

import type { ToolInfo } from "../../api/types.gen";
import type { State } from "../../state/reducer";
import { type Choice, search } from "../../ui/choices";
import { groupBy } from "./graph";
import { firstArguments } from "./parameters";
import type { Blueprint } from "./stage";

export type Offer = Choice & { group: string; blueprint: Blueprint };

function offer(group: string, label: string, detail: string, blueprint: Blueprint): Offer {
  const name = blueprint.skill ?? blueprint.tool ?? blueprint.pipeline ?? label;
  return { id: `${group} ${name}`, keywords: `${group} ${name}`, group, label, detail, blueprint };
}

const FLOW: Offer[] = [
  offer("Flow", "Branch", "If a text or field matches", {
    id: "branch",
    branch: { cases: [{ label: "match", when: { contains: "yes" } }] },
  }),
  offer("Flow", "Classify", "The model picks a branch", {
    id: "classify",
    branch: { ask: "Is this a question or a task?", cases: [{ label: "question" }, { label: "task" }] },
  }),
  offer("Flow", "Join", "Gather parallel branches", { id: "join", join: "text" }),
  offer("Flow", "Approval", "Approve, edit or reject", { id: "review", approval: "Go on with this?" }),
  offer("Flow", "Receive", "An input from one channel", { id: "start", from: "any" }),
  offer("Flow", "Send", "An output to a channel", { id: "send", to: "reply" }),
];

function toolStage(tool: ToolInfo): Blueprint {
  return { id: tool.name.split("__").at(-1) ?? tool.name, tool: tool.name, args: firstArguments(tool) };
}

/** Everything that can become a stage of the pipeline `self`. */
export function offersOf(
  { skills, tools, pipelines }: Pick<State, "skills" | "tools" | "pipelines">,
  self: string,
): Offer[] {
  return [
    ...FLOW,
    ...[...skills.values()]
      .filter(({ status, ambient }) => status !== "disabled" && !ambient)
      .sort((a, b) => (a.id < b.id ? -1 : 1))
      .map(({ id, name, description }) => offer("Skills", name, description, { id, skill: id })),

    // The `agent` tools make sense only to a model.
    ...tools
      .filter(({ group }) => group !== "agent")
      .map((tool) => offer("Tools", tool.name, tool.description, toolStage(tool))),
    ...[...pipelines.values()]
      .filter(({ id }) => id !== self)
      .map(({ id, file }) =>
        offer("Pipelines", file.name ?? id, file.description ?? "", { id, pipeline: id }),
      ),
  ];
}

export interface OfferGroup {
  group: string;
  offers: Offer[];
  /** How many more the group has. */
  more: number;
}

const PER_GROUP = 20;

/** The best matches by group or, with no query, the start of every group. */
export function groupOffers(offers: Offer[], query: string): OfferGroup[] {
  const browsing = query.trim() === "";
  return [...groupBy(browsing ? offers : search(offers, query), ({ group }) => group)].map(([group, all]) => {
    const shown = browsing ? all.slice(0, PER_GROUP) : all;
    return { group, offers: shown, more: all.length - shown.length };
  });
}
