// Where nodes stand: the file's `layout`, and an automatic one for whatever it leaves out.

import type { PipelineFile, Stage } from "../../api/types.gen";
import {
  type Box,
  boundsOf,
  boxOf,
  CHANNEL_WIDTH,
  COLUMN,
  COLUMN_GAP,
  overlaps,
  type Point,
  ROW_GAP,
  snap,
} from "./geometry";
import { groupBy, INPUT, isChannel, OUTPUT, type Wire, wiresOf } from "./graph";
import { parseReference, waysOf } from "./stage";
import { own } from "./values";

export type Places = ReadonlyMap<string, Point>;

const mean = (values: number[]): number =>
  values.reduce((sum, value) => sum + value, 0) / (values.length || 1);

/** The stages in columns, each to the right of all that it follows. */
function columnsOf(stages: Stage[], wires: Wire[]): Stage[][] {
  const outgoing = groupBy(wires, ({ from }) => from);
  const waiting = new Map(stages.map((stage) => [stage.id, 0]));
  for (const { from, to } of wires) if (waiting.has(from)) waiting.set(to, (waiting.get(to) ?? 0) + 1);
  const depth = new Map(stages.filter(({ id }) => waiting.get(id) === 0).map(({ id }) => [id, 0]));
  // The map is its own queue: a stage joins it when the deepest of its sources is reached.
  for (const [id, column] of depth) {
    for (const { to } of outgoing.get(id) ?? []) {
      waiting.set(to, (waiting.get(to) ?? 0) - 1);
      if (waiting.get(to) === 0) depth.set(to, column + 1);
    }
  }
  const columns: Stage[][] = [];
  for (const stage of stages) {
    const column = depth.get(stage.id) ?? 0;
    columns[column] ??= [];
    columns[column].push(stage);
  }
  return columns;
}

/** The tops of a column's nodes: in order, apart, and as near as possible to where each is wanted. */
function spread(nodes: { wanted: number; height: number }[]): number[] {
  const groups: { top: number; height: number; offsets: number[] }[] = [];
  for (const { wanted, height } of nodes) {
    let group = { top: wanted, height: height + ROW_GAP, offsets: [0] };
    for (let above = groups.at(-1); above && above.top + above.height > group.top; above = groups.at(-1)) {
      const upper = above.offsets.length;
      const lower = group.offsets.length;
      const drop = above.height;
      above.top = (above.top * upper + (group.top - drop) * lower) / (upper + lower);
      above.height += group.height;
      above.offsets.push(...group.offsets.map((offset) => offset + drop));
      group = above;
      groups.pop();
    }
    groups.push(group);
  }
  return groups.flatMap(({ top, offsets }) => offsets.map((offset) => top + offset));
}

function arrange(file: PipelineFile): Map<string, Point> {
  const wires = wiresOf(file).filter(({ from, to }) => !isChannel(from) && !isChannel(to));
  const incoming = groupBy(wires, ({ to }) => to);
  const stages = new Map(file.stages.map((stage) => [stage.id, stage]));
  const places = new Map<string, Point>();
  // Followers keep the order of the ways that they leave by, so that their wires do not cross.
  const exitHeight = ({ from, way }: Wire): number => {
    const source = stages.get(from);
    const drop = way === "error" || way === "rejected" ? 48 : source ? waysOf(source).indexOf(way) / 8 : 0;
    return (places.get(from)?.[1] ?? 0) + drop;
  };
  columnsOf(file.stages, wires).forEach((column, index) => {
    const nodes = column
      .map((stage) => ({
        id: stage.id,
        wanted: mean((incoming.get(stage.id) ?? []).map(exitHeight)),
        height: boxOf(stage, [0, 0]).height,
      }))
      .sort((a, b) => a.wanted - b.wanted);
    const tops = spread(nodes);
    for (const [row, { id }] of nodes.entries()) places.set(id, snap([index * COLUMN, tops[row] ?? 0]));
  });
  return places;
}

/** The box moved down until it is clear of the others. */
export function clearOf(box: Box, others: Box[]): Point {
  const moved = { ...box };
  for (const other of others.toSorted((a, b) => a.y - b.y)) {
    if (overlaps(moved, other, 16)) moved.y = other.y + other.height + ROW_GAP;
  }
  return snap([moved.x, moved.y]);
}

function channelPlaces(file: PipelineFile, places: Places): [input: Point, output: Point] {
  const boxes = file.stages.map((stage) => boxOf(stage, places.get(stage.id) ?? [0, 0]));
  const { x, width } = boxes.length > 0 ? boundsOf(boxes) : { x: 0, width: 3 * COLUMN - COLUMN_GAP };
  const wires = wiresOf(file);
  const level = (ids: string[]): number => mean(ids.map((id) => places.get(id)?.[1] ?? 0));
  return [
    snap([
      x - COLUMN_GAP - CHANNEL_WIDTH,
      level(wires.filter(({ from }) => from === INPUT).map(({ to }) => to)),
    ]),
    snap([x + width + COLUMN_GAP, level(wires.filter(({ to }) => to === OUTPUT).map(({ from }) => from))]),
  ];
}

/** A place for every stage and for both channel nodes. */
export function placesOf(file: PipelineFile): Map<string, Point> {
  const missing = file.stages.filter(({ id }) => !own(file.layout, id));
  const places = missing.length > 0 ? arrange(file) : new Map<string, Point>();
  const settled = new Map<string, Box>();
  for (const stage of file.stages) {
    const stored = own(file.layout, stage.id);
    if (!stored) continue;
    places.set(stage.id, stored);
    settled.set(stage.id, boxOf(stage, stored));
  }
  // A stage that was typed into a file with a layout goes beside the one that it follows.
  for (const stage of settled.size > 0 ? missing : []) {
    const source = settled.get(parseReference(stage.after?.[0] ?? "").from);
    const wanted: Point = source ? [source.x + COLUMN, source.y] : (places.get(stage.id) ?? [0, 0]);
    const place = clearOf(boxOf(stage, wanted), [...settled.values()]);
    places.set(stage.id, place);
    settled.set(stage.id, boxOf(stage, place));
  }
  const [input, output] = channelPlaces(file, places);
  const left = own(file.layout, INPUT) ?? input;
  const right = own(file.layout, OUTPUT) ?? output;
  // The channel nodes are pushed outwards, so that they always stand outside the stages.
  const any = file.stages.length > 0;
  places.set(INPUT, any ? [Math.min(left[0], input[0]), left[1]] : left);
  places.set(OUTPUT, any ? [Math.max(right[0], output[0]), right[1]] : right);
  return places;
}

export function boxesOf(file: PipelineFile): Map<string, Box> {
  const stages = new Map(file.stages.map((stage) => [stage.id, stage]));
  return new Map([...placesOf(file)].map(([id, place]) => [id, boxOf(stages.get(id), place)]));
}

export function withPlaces(file: PipelineFile, places: Places): PipelineFile {
  return { ...file, layout: Object.fromEntries(places) };
}

/** Moves nodes, and writes down where all the others stand so that they stay there. */
export function move(file: PipelineFile, moved: Places): PipelineFile {
  const places = placesOf(file);
  for (const [id, place] of moved) if (places.has(id)) places.set(id, snap(place));
  return withPlaces(file, places);
}

export function tidy(file: PipelineFile): PipelineFile {
  return withPlaces(file, arrange(file));
}
