// Wires run at right angles through the gutters between cards.

import { AVENUE, type Box, BRAIN, GUTTER, middle, type Point } from "./geometry";

export type Route = { path: string /** A point near the end, for a label. */; labelAt: Point };

const LANE = GUTTER / 2;
const CORNER = 10;
/** Wires pass the channels and tools at this distance from the middle of the avenue. */
const KERB = AVENUE - 4;
/** The first column of channels or tools is nearer to the brain than this. */
const FIRST_COLUMN = 300;

type Corner = [x: number, y: number];

export function brainToCard(card: Box): Route {
  const { x, y } = middle(card);
  const side = Math.sign(y);
  const near = y - (side * card.height) / 2;
  return route([0, (side * BRAIN.height) / 2], [0, near - side * LANE], [x, near - side * LANE], [x, near]);
}

/** Between a channel or a tool and the brain, from left to right. */
export function alongAvenue(left: Box, right: Box): Route {
  const [from, to] = [middle(left).y, middle(right).y];
  const bend = Math.sign(left.x + right.x) * (BRAIN.width / 2 + 100);
  const start: Corner = [left.x + left.width, from];
  const end: Corner = [right.x, to];
  if (right.x - start[0] < FIRST_COLUMN) return route(start, [bend, from], [bend, to], end);
  // The way to a further column leads round the first.
  const kerb = from + to > 0 ? KERB : -KERB;
  const [out, back] = bend < 0 ? [start[0] + LANE, bend] : [bend, right.x - LANE];
  return route(start, [out, from], [out, kerb], [back, kerb], [back, to], end);
}

export function cardToTool(card: Box, tool: Box): Route {
  const { y } = middle(card);
  // It leaves on the side away from the trunk, unless the tool is further in.
  const leftwards = card.x + card.width < 0 || card.x >= tool.x;
  const start = leftwards ? card.x : card.x + card.width;
  const gutter = start + (leftwards ? -LANE : LANE);
  const kerb = Math.sign(y) * KERB;
  const end = middle(tool).y;
  const approach = tool.x - LANE;
  return route([start, y], [gutter, y], [gutter, kerb], [approach, kerb], [approach, end], [tool.x, end]);
}

export function cardToCard(from: Box, to: Box): Route {
  const [start, end] = [middle(from), middle(to)];
  const across = end.x > start.x ? 1 : -1;
  const exit = start.x + (across * from.width) / 2;
  const side = Math.sign(end.y);
  const far = end.y + (side * to.height) / 2;
  const entry = end.x - (across * to.width) / 4;
  const [gutter, lane, y] = [exit + across * LANE, far + side * LANE, start.y + side * 20];
  // A wire that crosses the avenue at its middle goes round the brain, which has no part in it.
  const [kerb, bypass] = [side * (AVENUE - 28), -BRAIN.width / 2 - 2 * LANE];
  const detour: Corner[] =
    gutter === 0 && Math.sign(start.y) !== side
      ? [
          [0, -kerb],
          [bypass, -kerb],
          [bypass, kerb],
          [0, kerb],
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
    const [before, after] = [points[index - 1], points[index + 1]];
    if (!before || !after) return `${before ? "L" : "M"}${text(point)}`;
    return `L${text(toward(point, before, CORNER))}Q${text(point)} ${text(toward(point, after, CORNER))}`;
  });
  const [before, end] = points.slice(-2) as [Point, Point];
  return { path: parts.join(""), labelAt: toward(end, before, LANE) };
}
