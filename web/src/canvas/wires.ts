// Wires run at right angles through the gutters between cards.

import { type Box, BRAIN, centreOf, GUTTER, MIDDLE_ROW_EDGE, type Point } from "./geometry";

export type Route = {
  path: string;
  /** A point near the end, for a label. */
  labelAt: Point;
};

const LANE = GUTTER / 2;
const CORNER = 10;
/** Wires pass the channels and tools at this distance from the centre line of the middle row. */
const BYPASS_Y = MIDDLE_ROW_EDGE - 4;
/** The first column of channels or tools is nearer to the brain than this. */
const FIRST_COLUMN = 300;

type Corner = [x: number, y: number];

export function brainToCard(card: Box): Route {
  const { x, y } = centreOf(card);
  const side = Math.sign(y);
  const near = y - (side * card.height) / 2;
  return route([0, (side * BRAIN.height) / 2], [0, near - side * LANE], [x, near - side * LANE], [x, near]);
}

/** Between a channel or a tool and the brain, from left to right. */
export function alongMiddleRow(left: Box, right: Box): Route {
  const from = centreOf(left).y;
  const to = centreOf(right).y;
  const bend = Math.sign(left.x + right.x) * (BRAIN.width / 2 + 100);
  const start: Corner = [left.x + left.width, from];
  const end: Corner = [right.x, to];
  if (right.x - start[0] < FIRST_COLUMN) return route(start, [bend, from], [bend, to], end);
  // The way to a further column leads round the first.
  const bypassY = from + to > 0 ? BYPASS_Y : -BYPASS_Y;
  const [out, back] = bend < 0 ? [start[0] + LANE, bend] : [bend, right.x - LANE];
  return route(start, [out, from], [out, bypassY], [back, bypassY], [back, to], end);
}

export function cardToTool(card: Box, tool: Box): Route {
  const { y } = centreOf(card);
  // It leaves on the side away from the trunk, unless the tool is further in.
  const leftwards = card.x + card.width < 0 || card.x >= tool.x;
  const start = leftwards ? card.x : card.x + card.width;
  const gutter = start + (leftwards ? -LANE : LANE);
  const bypassY = Math.sign(y) * BYPASS_Y;
  const end = centreOf(tool).y;
  const approach = tool.x - LANE;
  return route(
    [start, y],
    [gutter, y],
    [gutter, bypassY],
    [approach, bypassY],
    [approach, end],
    [tool.x, end],
  );
}

export function cardToCard(from: Box, to: Box): Route {
  const start = centreOf(from);
  const end = centreOf(to);
  const across = end.x > start.x ? 1 : -1;
  const exit = start.x + (across * from.width) / 2;
  const side = Math.sign(end.y);
  const far = end.y + (side * to.height) / 2;
  const entry = end.x - (across * to.width) / 4;
  const gutter = exit + across * LANE;
  const lane = far + side * LANE;
  const y = start.y + side * 20;
  // A wire that crosses the middle row at its centre goes round the brain, which has no part in it.
  const bypassY = side * (MIDDLE_ROW_EDGE - 28);
  const detourX = -BRAIN.width / 2 - 2 * LANE;
  const detour: Corner[] =
    gutter === 0 && Math.sign(start.y) !== side
      ? [
          [0, -bypassY],
          [detourX, -bypassY],
          [detourX, bypassY],
          [0, bypassY],
        ]
      : [];
  const { path } = route([exit, y], [gutter, y], ...detour, [gutter, lane], [entry, lane], [entry, far]);
  return { path, labelAt: { x: entry, y: lane } };
}

/** A path through the points, with rounded corners. */
function route(...corners: Corner[]): Route {
  const points = corners.map(([x, y]) => ({ x, y }));
  const toward = (from: Point, to: Point, reach: number): Point => {
    const length = Math.hypot(to.x - from.x, to.y - from.y);
    const part = length === 0 ? 0 : Math.min(reach, length / 2) / length;
    return { x: from.x + (to.x - from.x) * part, y: from.y + (to.y - from.y) * part };
  };
  const text = ({ x, y }: Point): string => `${x} ${y}`;
  const parts = points.map((point, index) => {
    const before = points[index - 1];
    const after = points[index + 1];
    if (!before || !after) return `${before ? "L" : "M"}${text(point)}`;
    return `L${text(toward(point, before, CORNER))}Q${text(point)} ${text(toward(point, after, CORNER))}`;
  });
  const [before, end] = points.slice(-2) as [Point, Point];
  return { path: parts.join(""), labelAt: toward(end, before, LANE) };
}
