// Sizes and places on the board. The node styles in board.css agree with these sizes.

import type { Stage } from "../../api/types.gen";
import { doesWork, type Way, waysOf } from "./stage";

export type Point = [x: number, y: number];

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export const STAGE_WIDTH = 208;
export const CHANNEL_WIDTH = 104;
export const HEAD_HEIGHT = 56;
const ROW_HEIGHT = 28;
export const COLUMN_GAP = 72;
export const COLUMN = STAGE_WIDTH + COLUMN_GAP;
/** Leaves room for what a run shows under each node. */
export const ROW_GAP = 112;
export const GRID = 8;

/** The ways out that have a labelled row on the node. */
export function wayRows(stage: Stage): string[] {
  return waysOf(stage).filter((way): way is string => way !== null && way !== "error");
}

/** A last row shows a stage's tools and holds the handle for `error`, which keeps it a whole row from any other. */
export function hasFooter(stage: Stage): boolean {
  return doesWork(stage) || wayRows(stage).length > 0;
}

/** The box of a stage, or of a channel node when there is no stage. */
export function boxOf(stage: Stage | undefined, [x, y]: Point): Box {
  if (!stage) return { x, y, width: CHANNEL_WIDTH, height: HEAD_HEIGHT };
  const rows = wayRows(stage).length + (hasFooter(stage) ? 1 : 0);
  return { x, y, width: STAGE_WIDTH, height: HEAD_HEIGHT + rows * ROW_HEIGHT };
}

/** How far below the node's top a way leaves. */
export function wayOffset(stage: Stage | undefined, way: Way): number {
  if (!stage || way === null) return HEAD_HEIGHT / 2;
  const rows = wayRows(stage);
  if (way === "error" && !hasFooter(stage)) return boxOf(stage, [0, 0]).height;
  return HEAD_HEIGHT + ((way === "error" ? rows.length : rows.indexOf(way)) + 0.5) * ROW_HEIGHT;
}

export function snap([x, y]: Point): Point {
  // Adding zero turns -0 into 0.
  return [Math.round(x / GRID) * GRID + 0, Math.round(y / GRID) * GRID + 0];
}

/** The place, pulled into the row of a node that is nearly level with it, so that their wires run straight. */
export function aligned([x, y]: Point, boxes: ReadonlyMap<string, Box>, except?: string): Point {
  const near = [...boxes].filter(
    ([id, box]) => id !== except && Math.abs(box.y - y) <= 3 * GRID && Math.abs(box.x - x) < 3 * COLUMN,
  );
  return [x, near.sort(([, a], [, b]) => Math.abs(a.x - x) - Math.abs(b.x - x))[0]?.[1].y ?? y];
}

export function overlaps(a: Box, b: Box, margin = 0): boolean {
  return (
    a.x < b.x + b.width + margin &&
    b.x < a.x + a.width + margin &&
    a.y < b.y + b.height + margin &&
    b.y < a.y + a.height + margin
  );
}

export function boundsOf(boxes: Iterable<Box>): Box {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const box of boxes) {
    left = Math.min(left, box.x);
    top = Math.min(top, box.y);
    right = Math.max(right, box.x + box.width);
    bottom = Math.max(bottom, box.y + box.height);
  }
  return { x: left, y: top, width: right - left, height: bottom - top };
}

export type Direction = "left" | "right" | "up" | "down";

/** The nearest box in a direction, where straight ahead counts for more than to the side. */
export function neighbour(
  boxes: ReadonlyMap<string, Box>,
  id: string,
  direction: Direction,
): string | undefined {
  const origin = boxes.get(id);
  if (!origin) return undefined;
  const sign = direction === "left" || direction === "up" ? -1 : 1;
  const horizontal = direction === "left" || direction === "right";
  let best: { id: string; cost: number } | undefined;
  for (const [other, box] of boxes) {
    const dx = box.x - origin.x;
    const dy = box.y - origin.y;
    const ahead = sign * (horizontal ? dx : dy);
    const cost = ahead + Math.abs(horizontal ? dy : dx) * (horizontal ? 0.9 : 3);
    if (ahead > 0 && (!best || cost < best.cost)) best = { id: other, cost };
  }
  return best?.id;
}

/** A level stretch of a wire that takes it around the nodes in its way. */
export interface Detour {
  left: number;
  right: number;
  y: number;
}

export function detourOf([x1, y1]: Point, [x2, y2]: Point, boxes: Iterable<Box>): Detour | undefined {
  if (x2 - x1 <= STAGE_WIDTH) return undefined;
  const margin = 24;
  const between = [...boxes].filter((box) => box.x > x1 && box.x + box.width < x2);
  const heightAt = (x: number): number => y1 + ((y2 - y1) * (x - x1)) / (x2 - x1);
  const blocking = between.filter((box) => {
    const enters = heightAt(box.x);
    const exitHeight = heightAt(box.x + box.width);
    return (
      Math.max(enters, exitHeight) > box.y - margin &&
      Math.min(enters, exitHeight) < box.y + box.height + margin
    );
  });
  if (blocking.length === 0) return undefined;
  const isFree = (y: number): boolean =>
    between.every((box) => y <= box.y - margin || y >= box.y + box.height + margin);
  const { x, y, width, height } = boundsOf(blocking);
  const all = boundsOf(between);
  const above = -margin;
  const below = ROW_GAP - margin;
  const lanes = [y1, y2, y + above, y + height + below, all.y + above, all.y + all.height + below].filter(
    isFree,
  );
  // Leaving in the wrong direction would cross the wires of the other ways out, so the start counts double.
  const cost = (lane: number): number => 2 * Math.abs(lane - y1) + Math.abs(lane - y2);
  const level = lanes.reduce((best, lane) => (cost(lane) < cost(best) ? lane : best));
  return { left: x, right: x + width, y: level };
}
