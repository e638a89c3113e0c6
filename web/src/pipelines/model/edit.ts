// The editor's operations. Each takes a file and gives a new one in which untouched stages keep their identity.

import type { PipelineFile, Stage } from "../../api/types.gen";
import { boxOf, COLUMN, COLUMN_GAP, type Point, snap } from "./geometry";
import {
  findStage,
  INPUT,
  idsOf,
  isChannel,
  OUTPUT,
  type Port,
  type Wire,
  wire,
  wireRefusal,
  wiresOf,
} from "./graph";
import { boxesOf, clearOf, move, placesOf, withPlaces } from "./layout";
import {
  type Blueprint,
  freeName,
  getsMessage,
  mainWay,
  parseReference,
  reference,
  withAfter,
  withRemaining,
  withRenamed,
} from "./stage";
import { type Change, patched, same } from "./values";

/** A changed file, and the stage that the change brought in. */
export interface Added {
  file: PipelineFile;
  id: string;
}

function mapStages(file: PipelineFile, change: (stage: Stage) => Stage): PipelineFile {
  const stages = file.stages.map((stage) => {
    const changed = change(stage);
    return same(changed, stage) ? stage : changed;
  });
  return { ...file, stages };
}

/** Replaces each entry of `after` with any number of others, among which may be `INPUT`. */
function mapAfter(file: PipelineFile, change: (entry: string, stage: Stage) => string[]): PipelineFile {
  return mapStages(file, (stage) => {
    if (stage.unwired) return stage;
    const entries = getsMessage(stage) ? [INPUT] : (stage.after ?? []);
    const changed = entries.flatMap((entry) => change(entry, stage));
    if (same(changed, entries)) return stage;
    const after = changed.filter((entry) => entry !== INPUT);
    return changed.includes(INPUT) ? withAfter(stage, after) : withRemaining(stage, after);
  });
}

function setAfter(file: PipelineFile, id: string, change: (after: string[]) => string[]): PipelineFile {
  return mapStages(file, (stage) => (stage.id === id ? withAfter(stage, change(stage.after ?? [])) : stage));
}

export function updateStage(file: PipelineFile, id: string, change: Change<Stage>): PipelineFile {
  return mapStages(file, (stage) => (stage.id === id ? patched(stage, change) : stage));
}

/** Adds a stage with no wires, at this place or else below the ones that start the pipeline. */
export function addStage(file: PipelineFile, blueprint: Blueprint, at?: Point): Added {
  const id = freeName(blueprint.id, idsOf(file));
  const stage = { ...blueprint, id };
  const boxes = boxesOf(file);
  const input = boxes.get(INPUT) ?? boxOf(undefined, [0, 0]);
  const start = boxOf(stage, [input.x + input.width + COLUMN_GAP, input.y]);
  const places = placesOf(file).set(id, at ? snap(at) : clearOf(start, [...boxes.values()]));
  return { id, file: withPlaces({ ...file, stages: [...file.stages, stage] }, places) };
}

/** Adds a stage that follows this port, beside the others that do. */
export function addAfter(file: PipelineFile, blueprint: Blueprint, port: Port, at?: Point): Added {
  if (port.from === INPUT || blueprint.from !== undefined) return addStage(file, blueprint, at);
  const boxes = boxesOf(file);
  const source = boxes.get(port.from) ?? boxOf(undefined, [0, 0]);
  boxes.delete(OUTPUT);
  const place = at ?? clearOf(boxOf(blueprint, [source.x + COLUMN, source.y]), [...boxes.values()]);
  return addStage(file, withAfter(blueprint, [reference(port.from, port.way)]), place);
}

/**
 * Wires a port to a node, unless `wireRefusal` has a reason not to. A file implies wires to the channel nodes only for
 * its first and last stages, so any other such wire is made with a `from` or `to` stage.
 */
export function connect(file: PipelineFile, port: Port, to: string): PipelineFile {
  const { id } = wire(port, to);
  if (wireRefusal(file, port)(to) !== null || wiresOf(file).some((known) => known.id === id)) return file;
  const entry = reference(port.from, port.way);
  if (to === OUTPUT) {
    const sent = file.stages.some((stage) => stage.to === "reply" && stage.after?.includes(entry));
    return sent ? file : addAfter(file, { id: "reply", to: "reply" }, port).file;
  }
  if (port.from !== INPUT) return setAfter(file, to, (after) => [...after, entry]);
  const target = findStage(file, to);
  const hasInputs = file.stages.some((stage) => stage.from !== undefined);
  if (target?.unwired && (target.from !== undefined || !hasInputs)) return setAfter(file, to, () => []);
  const known = file.stages.find((stage) => stage.from === "any" && !stage.unwired);
  const input = known ? { file, id: known.id } : addStage(file, { id: "start", from: "any" });
  // The first stages get the same message through it, and would otherwise be reported as having no input.
  const isFirst = (stage: Stage): boolean => getsMessage(stage) && stage.from === undefined;
  return mapStages(input.file, (stage) =>
    stage.id === to || isFirst(stage) ? withAfter(stage, [...(stage.after ?? []), input.id]) : stage,
  );
}

export function disconnect(file: PipelineFile, wires: Wire[]): PipelineFile {
  const ids = new Set(wires.map(({ id }) => id));
  return mapAfter(file, (entry, stage) => (ids.has(wire(parseReference(entry), stage.id).id) ? [] : [entry]));
}

/**
 * Removes stages. One that had a single wire in passes it on to its usual followers, so that a chain stays whole.
 * One that let only some messages through does not, since its followers would then get them all.
 */
export function removeStages(file: PipelineFile, ids: ReadonlySet<string>): PipelineFile {
  const removed = new Map(file.stages.filter(({ id }) => ids.has(id)).map((stage) => [stage.id, stage]));
  const bridged = (entry: string): string[] => {
    const { from, way } = parseReference(entry);
    const stage = removed.get(from);
    if (!stage) return [entry];
    if (way !== null || (stage.from ?? "any") !== "any") return [];
    if (getsMessage(stage)) return [INPUT];
    return stage.after?.length === 1 ? stage.after.flatMap(bridged) : [];
  };
  const layout =
    file.layout && Object.fromEntries(Object.entries(file.layout).filter(([id]) => !removed.has(id)));
  return mapAfter(
    patched(file, { stages: file.stages.filter(({ id }) => !removed.has(id)), layout }),
    bridged,
  );
}

/** Puts a stage in the column after `from`, and pushes what stood there and beyond to the right. */
function makeRoom(file: PipelineFile, id: string, from: string, to: string): PipelineFile {
  const boxes = boxesOf(file);
  const source = boxes.get(from);
  const target = boxes.get(to);
  if (!source || !target) return file;
  const x = source.x + source.width + COLUMN_GAP;
  const push = Math.max(0, x + COLUMN - target.x);
  const moved = new Map<string, Point>();
  for (const [other, box] of boxes) {
    if (other === id || other === from || box.x < Math.max(target.x, source.x + 1)) continue;
    box.x += push;
    moved.set(other, [box.x, box.y]);
  }
  boxes.delete(id);
  const wanted = boxOf(findStage(file, id), [x, to === OUTPUT ? source.y : target.y]);
  return move(file, moved.set(id, clearOf(wanted, [...boxes.values()])));
}

export function fitsOnWire(stage: Stage, target: Wire): boolean {
  return stage.from === undefined || target.from === INPUT;
}

/** Puts a stage that is wired to no other into the middle of a wire. */
export function splice(file: PipelineFile, id: string, target: Wire): PipelineFile {
  const stage = findStage(file, id);
  if (!stage || target.from === id || target.to === id || !fitsOnWire(stage, target)) return file;
  if (findStage(file, target.to)?.from !== undefined) return file;
  const before = reference(target.from, target.way);
  const after = reference(id, mainWay(stage));
  const fed = setAfter(file, id, () => (target.from === INPUT ? [] : [before]));
  const wired = setAfter(fed, target.to, (entries) =>
    target.from === INPUT ? [after] : entries.map((entry) => (entry === before ? after : entry)),
  );
  return makeRoom(listedBefore(wired, id, target.to), id, target.from, target.to);
}

/** Keeps the file readable from top to bottom. */
function listedBefore(file: PipelineFile, id: string, next: string): PipelineFile {
  const stage = findStage(file, id);
  if (!stage || isChannel(next)) return file;
  const stages = file.stages.flatMap((other) =>
    other.id === next ? [stage, other] : other.id === id ? [] : [other],
  );
  return { ...file, stages };
}

export function insertOnWire(file: PipelineFile, blueprint: Blueprint, target: Wire): Added {
  const added = addStage(file, blueprint);
  return { id: added.id, file: splice(added.file, added.id, target) };
}

/** Sends everything that reaches a stage through a person's approval first. */
export function approveBefore(file: PipelineFile, id: string): Added {
  const { after = [], unwired } = findStage(file, id) ?? {};
  const review = withAfter({ id: "review", approval: `Pass this on to ${id}?` }, after);
  const added = addStage(file, patched(review, { unwired }));
  const wired = listedBefore(
    setAfter(added.file, id, () => [added.id]),
    added.id,
    id,
  );
  const places = placesOf(file);
  const sources = after.map((entry) => parseReference(entry).from);
  const [nearest = INPUT] = sources.toSorted((a, b) => (places.get(b)?.[0] ?? 0) - (places.get(a)?.[0] ?? 0));
  return { id: added.id, file: makeRoom(wired, added.id, nearest, id) };
}

/** Renames stages in their wires, their places and every template that names them. */
export function renameStages(file: PipelineFile, names: ReadonlyMap<string, string>): PipelineFile {
  const layout =
    file.layout &&
    Object.fromEntries(Object.entries(file.layout).map(([key, place]) => [names.get(key) ?? key, place]));
  return mapStages(patched(file, { layout }), (stage) => withRenamed(stage, names));
}

/** Gives a branch's case a new label, or removes it when there is none, and its wires with it. */
export function relabelCase(
  file: PipelineFile,
  id: string,
  label: string,
  name: string | null,
): PipelineFile {
  const branch = findStage(file, id)?.branch;
  if (!branch) return file;
  const cases = branch.cases.flatMap((item) =>
    item.label !== label ? [item] : name ? [{ ...item, label: name }] : [],
  );
  return mapAfter(updateStage(file, id, { branch: { ...branch, cases } }), (entry) =>
    entry !== reference(id, label) ? [entry] : name ? [reference(id, name)] : [],
  );
}

/** A pipeline that runs these skills one after another. */
export function chainOf(skills: string[]): PipelineFile {
  const stages: Stage[] = [];
  for (const skill of skills) {
    const id = freeName(skill, idsOf({ stages }));
    stages.push(
      withAfter(
        { id, skill },
        stages.slice(-1).map((stage) => stage.id),
      ),
    );
  }
  return { stages };
}
