// What runs look like on the canvas: the nodes that they light and the wires that they use.

import type { ToolInfo } from "../api/types.gen";
import { type RunView, shownSteps } from "../state/run";
import { isOpen, type StepView } from "../state/step";
import { BRAIN_KEY, channelKey, MEMORY_KEY, skillKey, toolKey } from "./keys";

/** From the least urgent to the most. A node that several runs light shows the most urgent. */
const LIGHTS = ["used", "failed", "refused", "running", "waiting"] as const;
export type Light = (typeof LIGHTS)[number];

export type Mark = { light: Light; note?: string };
export type Link = { source: string; target: string; light: Light; label?: "then" | "hands off" | "worker" };
export type Trace = { marks: ReadonlyMap<string, Mark>; links: ReadonlyMap<string, Link> };

/** How the note on a refused call begins. */
export const REFUSED = "Refused: ";

export const linkId = (source: string, target: string): string => `${source}>${target}`;

function keepMostUrgent<Lit extends { light: Light }>(all: Map<string, Lit>, key: string, next: Lit): void {
  const before = all.get(key);
  if (!before || LIGHTS.indexOf(next.light) >= LIGHTS.indexOf(before.light)) all.set(key, next);
}

function lightOf(status: string): Light {
  if (status === "paused") return "waiting";
  return LIGHTS.find((light) => light === status) ?? "used";
}

function workersOf(run: RunView, step: StepView): string | undefined {
  const workers = [...run.steps.values()].filter(({ parent, setup }) => parent === step.id && setup?.worker);
  return workers.some(isOpen)
    ? `${workers.filter(isOpen).length} of ${workers.length} workers are at work`
    : undefined;
}

export function traceOf(runs: readonly RunView[], tools: readonly ToolInfo[]): Trace {
  const marks = new Map<string, Mark>();
  const links = new Map<string, Link>();
  const groups = new Map(tools.map((tool) => [tool.name, tool.group]));
  const mark = (key: string, light: Light, note?: string): void =>
    keepMostUrgent(marks, key, { light, note });
  const link = (source: string, target: string, light: Light, label?: Link["label"]): void => {
    if (source !== target) keepMostUrgent(links, linkId(source, target), { source, target, light, label });
  };
  const nodeOf = (step: StepView | undefined): string => (step?.skill ? skillKey(step.skill) : BRAIN_KEY);

  function traceCalls(step: StepView): void {
    for (const call of step.calls) {
      const group = groups.get(call.tool);
      if (group === undefined || call.status === "asked") continue;
      const light = lightOf(call.status);
      mark(toolKey(group), light, call.tool);
      link(nodeOf(step), toolKey(group), light);
    }
  }

  for (const run of runs) {
    const light = lightOf(run.status);
    mark(BRAIN_KEY, light);
    // MCP clients have no node of their own.
    const origin = channelKey(run.channel === "mcp" ? "api" : run.channel);
    mark(origin, light === "running" ? light : "used");
    link(origin, BRAIN_KEY, light === "running" ? light : "used");

    for (const { channel, problem } of run.sent) {
      const delivery = problem === null ? "used" : "failed";
      mark(channelKey(channel), delivery, problem === null ? "Sent" : `Not sent: ${problem}`);
      link(channelKey(channel), BRAIN_KEY, delivery);
    }

    let previous: StepView | undefined;
    for (const step of shownSteps(run)) {
      if (step.status === "skipped") continue;
      traceCalls(step);
      if (step.loaded.some(({ kind, bytes }) => kind === "memory" && bytes > 0)) {
        const recall = step.status === "running" ? "running" : "used";
        mark(MEMORY_KEY, recall);
        link(MEMORY_KEY, BRAIN_KEY, recall);
      }
      if (!step.skill) continue;
      const node = nodeOf(step);
      const stepLight = lightOf(step.status);
      const refused = step.calls.findLast(({ status }) => status === "refused");
      const waitingFor = run.approvals.find((approval) => approval.step === step.id)?.preview.title;
      const refusal = refused && `${REFUSED}${refused.tool}`;
      mark(
        node,
        refused && stepLight === "used" ? "refused" : stepLight,
        waitingFor ?? refusal ?? workersOf(run, step),
      );

      const wireLight = stepLight === "waiting" ? "used" : stepLight;
      const parent = step.parent === null ? undefined : run.steps.get(step.parent);
      if (parent?.skill && run.pipeline === null)
        link(nodeOf(parent), node, wireLight, step.setup?.worker ? "worker" : "hands off");
      else if (previous && !parent && run.pipeline === null) link(nodeOf(previous), node, wireLight, "then");
      else link(BRAIN_KEY, node, wireLight);
      if (!parent) previous = step;

      for (const id of step.activated) {
        const joined = isOpen(step) ? "running" : "used";
        mark(skillKey(id), joined);
        link(BRAIN_KEY, skillKey(id), joined);
      }
    }
  }
  return { marks, links };
}
