// A pipeline file read as a graph between the Input and Output channel nodes.

import type { EditorRun, PipelineFile, Stage } from "../../api/types.gen";
import { getsMessage, mainWay, parseReference, reference, type Way } from "./stage";

/** The ids of the two channel nodes, which no stage can have. */
export const INPUT = "$input";
export const OUTPUT = "$output";

export type Port = {
  from: string;
  way: Way;
};

export type Wire = Port & {
  id: string;
  to: string;
};

export function wire(port: Port, to: string): Wire {
  return { id: `${reference(port.from, port.way)}>${to}`, from: port.from, way: port.way, to };
}

export function isChannel(id: string): boolean {
  return id === INPUT || id === OUTPUT;
}

export function findStage(file: PipelineFile, id: string): Stage | undefined {
  return file.stages.find((stage) => stage.id === id);
}

export function idsOf(file: PipelineFile): Set<string> {
  return new Set(file.stages.map((stage) => stage.id));
}

/** Every `after` entry, and the wires that the file implies: from Input to a stage that gets the message, and to Output from one that nothing follows. */
export function wiresOf(file: PipelineFile): Wire[] {
  const wires = file.stages.flatMap((stage) =>
    getsMessage(stage)
      ? [wire({ from: INPUT, way: null }, stage.id)]
      : [...new Set(stage.after)].map((entry) => wire(parseReference(entry), stage.id)),
  );
  const followed = new Set(wires.map(({ from }) => from));
  const last = file.stages.filter((stage) => !followed.has(stage.id));
  return [...wires, ...last.map((stage) => wire({ from: stage.id, way: mainWay(stage) }, OUTPUT))];
}

export function groupBy<T>(items: Iterable<T>, key: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const group = groups.get(key(item));
    if (group) group.push(item);
    else groups.set(key(item), [item]);
  }
  return groups;
}

/** The stages that come before this one on some path, nearest first. */
export function ancestorsOf(file: PipelineFile, id: string): Set<string> {
  const stages = new Map(file.stages.map((stage) => [stage.id, stage]));
  const found = new Set([id]);
  // A set's iterator also visits what is added on the way.
  for (const current of found) {
    for (const entry of stages.get(current)?.after ?? []) found.add(parseReference(entry).from);
  }
  found.delete(id);
  return found;
}

/** The stages that lead into the part of a pipeline that a run covers, and do not run themselves. */
export function sourcesOfPart(
  file: PipelineFile,
  { only, from }: Pick<EditorRun, "only" | "from">,
): string[] {
  const wires = wiresOf(file).filter((item) => !isChannel(item.from) && !isChannel(item.to));
  const outgoing = groupBy(wires, (item) => item.from);
  const part = new Set([only ?? from ?? ""]);
  if (only === undefined) for (const id of part) for (const { to } of outgoing.get(id) ?? []) part.add(to);
  return wires.filter((item) => part.has(item.to) && !part.has(item.from)).map((item) => item.from);
}

/** Gives a function that says why a wire from this port may not end at a node, or null if it may. */
export function wireRefusal(file: PipelineFile, port: Port): (to: string) => string | null {
  const before = ancestorsOf(file, port.from);
  const inputs = new Set(file.stages.filter((stage) => stage.from !== undefined).map((stage) => stage.id));
  return (to) => {
    if (to === INPUT || port.from === OUTPUT) return "Wires run from Input towards Output.";
    if (port.from === INPUT && to === OUTPUT) return "Put a stage between Input and Output.";
    if (to === port.from || before.has(to))
      return "That wire would make a cycle. To repeat a stage, give it a loop.";
    if (inputs.has(to) && port.from !== INPUT) return `${to} is an input, so nothing can come before it.`;
    return null;
  };
}

/** The stages that are wired to no other stage. */
export function looseStages(wires: Wire[]): Set<string> {
  const following = new Set(wires.filter(({ from }) => from !== INPUT).map(({ to }) => to));
  return new Set(
    wires.filter(({ from, to }) => to === OUTPUT && !following.has(from)).map(({ from }) => from),
  );
}
