// Two edits of one pipeline: what each changed, and both together where they do not collide.

import type { PipelineFile, Stage } from "../../api/types.gen";
import { renameStages } from "./edit";
import { ancestorsOf, idsOf, isChannel } from "./graph";
import { identityOf, renamesBetween, withIdentities } from "./identity";
import { parseReference, waysOf } from "./stage";
import { isRecord, keysOf, own, same } from "./values";

const COLLISION = Symbol("collision");

const byId = (file: PipelineFile): Record<string, Stage> =>
  Object.fromEntries(file.stages.map((stage) => [stage.id, stage]));

function mergeValues(base: unknown, mine: unknown, theirs: unknown): unknown {
  if (same(mine, base) || same(mine, theirs)) return theirs;
  if (same(theirs, base)) return mine;
  if (!isRecord(base) || !isRecord(mine) || !isRecord(theirs)) return COLLISION;
  const entries = keysOf(theirs, mine).map(
    (key) => [key, mergeValues(own(base, key), own(mine, key), own(theirs, key))] as const,
  );
  if (entries.some(([, value]) => value === COLLISION)) return COLLISION;
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** Each edit alone is a sound graph, but together they may leave a wire dangling or close a cycle. */
function isSound(file: PipelineFile): boolean {
  const stages = byId(file);
  return file.stages.every(({ id, after = [], unwired }) =>
    after.map(parseReference).every(({ from, way }) => {
      const source = own(stages, from);
      return source && !unwired && waysOf(source).includes(way) && !ancestorsOf(file, from).has(id);
    }),
  );
}

/** Their order, with each stage that only I have after the one that I put it after. */
function mergeOrders(mine: PipelineFile, theirs: PipelineFile): string[] {
  const order = [...idsOf(theirs)];
  const known = idsOf(theirs);
  for (const [index, { id }] of mine.stages.entries())
    if (!known.has(id)) order.splice(order.indexOf(mine.stages[index - 1]?.id ?? "") + 1, 0, id);
  return order;
}

/** Both edits, or null when they changed one setting in different ways. Where both moved a node, mine holds. */
export function merge(base: PipelineFile, mine: PipelineFile, theirs: PipelineFile): PipelineFile | null {
  // The stages go by their identities meanwhile, so that a rename is a change to one stage like any other.
  const idsBy = (file: PipelineFile): Record<string, string> =>
    Object.fromEntries(file.stages.map((stage) => [identityOf(stage), stage.id]));
  const unnamed = (file: PipelineFile): PipelineFile =>
    renameStages(file, new Map(file.stages.map((stage) => [stage.id, identityOf(stage)])));
  const ids = mergeValues(idsBy(base), idsBy(mine), idsBy(theirs));
  const both = mergeById(unnamed(base), unnamed(mine), unnamed(theirs));
  if (ids === COLLISION || !both) return null;
  const names = new Map(Object.entries({ ...idsBy(base), ...(ids as Record<string, string>) }));
  const file = renameStages(withIdentities(both, [...idsOf(both)]), names);
  return idsOf(file).size === file.stages.length ? file : null;
}

function mergeById(base: PipelineFile, mine: PipelineFile, theirs: PipelineFile): PipelineFile | null {
  const keyed = (file: PipelineFile): unknown => ({ ...file, stages: byId(file), layout: undefined });
  const merged = mergeValues(keyed(base), keyed(mine), keyed(theirs));
  if (merged === COLLISION) return null;
  const { stages, ...settings } = merged as Omit<PipelineFile, "stages"> & { stages: Record<string, Stage> };
  const order = mergeOrders(mine, theirs);
  const file: PipelineFile = { ...settings, stages: order.flatMap((id) => own(stages, id) ?? []) };
  const moved = Object.entries(mine.layout ?? {}).filter(([id, place]) => !same(place, own(base.layout, id)));
  const places = [...Object.entries(theirs.layout ?? {}), ...moved].filter(
    ([id]) => isChannel(id) || own(stages, id),
  );
  if (places.length > 0) file.layout = Object.fromEntries(places);
  return isSound(file) ? file : null;
}

/** What differs, in a few words for each change. */
export function describeChanges(earlier: PipelineFile, after: PipelineFile): string[] {
  const renames = renamesBetween(earlier, after);
  const before = renameStages(earlier, renames);
  const old = byId(before);
  const now = byId(after);
  const stages = keysOf(now, old).flatMap((id) => {
    const was = own(old, id);
    const is = own(now, id);
    if (!was || !is) return `${was ? "removed" : "added"} ${id}`;
    const fields = (keysOf(was, is) as (keyof Stage)[]).filter((key) => !same(was[key], is[key]));
    return fields.length > 0 ? `changed ${fields.join(", ")} of ${id}` : [];
  });
  const settings = (["name", "description", "trigger", "channel", "layout"] as const)
    .filter((key) => !same(before[key], after[key]))
    .map((key) => `changed the ${key}`);
  return [...[...renames].map(([id, name]) => `renamed ${id} to ${name}`), ...stages, ...settings];
}
