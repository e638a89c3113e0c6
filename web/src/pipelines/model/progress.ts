// A run as the board shows it: what each stage did, and what went along each wire.

import type { FileInfo, Usage } from "../../api/types.gen";
import type { RunView } from "../../state/run";
import { type CallView, isOpen, NO_FILES, type StepState, type StepView } from "../../state/step";
import { addUsage } from "../../state/usage";
import { groupBy, INPUT, OUTPUT, type Wire } from "./graph";

const NONE: readonly StepView[] = [];
const grouped = new WeakMap<RunView["steps"], Map<string, StepView[]>>();

/** The stage that a step belongs to: `each` for `each/3`. */
export function stageOf(step: string): string {
  return step.split("/", 1)[0] ?? step;
}

/** A stage's own step, and those of its items, rounds or inner stages. */
export function stepsOf(run: RunView | undefined, stage: string): readonly StepView[] {
  if (!run) return NONE;
  const groups = grouped.get(run.steps) ?? groupBy(run.steps.values(), ({ id }) => stageOf(id));
  grouped.set(run.steps, groups);
  return groups.get(stage) ?? NONE;
}

export interface Progress {
  step: StepView;
  /** Its own step and all below it. */
  steps: readonly StepView[];
  status: StepState;
  /** Its output, its failure, or the reply that it or one of its parts is writing. */
  text: string;
  /** Its items, rounds or inner stages. */
  parts: StepView[];
  calls: CallView[];
  usage: Usage;
}

export function progressOf(steps: readonly StepView[], stage: string): Progress | undefined {
  const step = steps.find(({ id }) => id === stage);
  if (!step) return undefined;
  const open = isOpen(step);
  return {
    step,
    steps,
    status: open && steps.some(({ status }) => status === "waiting") ? "waiting" : step.status,
    text: open ? (steps.findLast(({ text }) => text !== "")?.text ?? "") : step.text,
    parts: steps.filter(({ parent }) => parent === stage),
    calls: steps.flatMap(({ calls }) => calls),
    usage: steps.map(({ usage }) => usage).reduce(addUsage),
  };
}

/** The text that went along a wire. Null when the run has not taken it. */
export function carried(run: RunView | undefined, wire: Wire): string | null {
  if (!run) return null;
  if (wire.from === INPUT) {
    const status = run.steps.get(wire.to)?.status;
    return status && status !== "skipped" ? run.message : null;
  }
  const source = run.steps.get(wire.from);
  if (!source) return null;
  const succeeded = source.status === "done" || source.status === "reused";
  const usual = source.port !== "rejected" && source.port !== "error";
  const byItsWay = wire.way !== null && source.port === wire.way;
  const asUsual = (wire.way === null || wire.to === OUTPUT) && succeeded && usual;
  return byItsWay || asUsual ? source.text : null;
}

export function carriedFiles(run: RunView | undefined, wire: Wire): readonly FileInfo[] {
  if (!run || carried(run, wire) === null) return NO_FILES;
  return wire.from === INPUT ? run.attachments : (run.steps.get(wire.from)?.filesOut ?? NO_FILES);
}

/** The skills that a chat run went through, in order. */
export function skillsOf(run: RunView): string[] {
  const steps = [...run.steps.values()].filter(({ parent }) => parent === null);
  const chosen = steps.filter(({ id }) => id !== "route");
  return (chosen.length > 0 ? chosen : steps).flatMap(({ skill }) => skill ?? []);
}
