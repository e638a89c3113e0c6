// Stages, nodes and wires in a few words.

import type { Stage } from "../api/types.gen";
import { count } from "../ui/format";
import { INPUT, OUTPUT, type Wire } from "./model/graph";
import { type Kind, kindOf, reference } from "./model/stage";

const KIND_NAMES: Record<Kind, string> = {
  skill: "Skill",
  tool: "Tool",
  pipeline: "Pipeline",
  branch: "Branch",
  join: "Join",
  approval: "Approval",
  from: "Receive",
  to: "Send",
};

export function nodeName(id: string): string {
  return id === INPUT ? "Input" : id === OUTPUT ? "Output" : id;
}

export function wireName({ from, way, to }: Wire): string {
  return `${reference(nodeName(from), way)} → ${nodeName(to)}`;
}

/** The line under a stage's id. */
export function summary(stage: Stage): string {
  const target = stage.skill ?? stage.tool ?? stage.pipeline;
  const kind = KIND_NAMES[kindOf(stage)];
  if (target !== undefined) return target === stage.id ? kind : `${kind} · ${target}`;
  if (stage.branch) return stage.branch.ask ?? `Branch · ${count(stage.branch.cases.length, "case")}`;
  if (stage.join) return stage.join === "json" ? "Join as JSON" : "Join as text";
  return stage.approval ?? (stage.from === undefined ? `To ${stage.to}` : `From ${stage.from}`);
}
