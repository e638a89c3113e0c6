// Wires run at right angles through the gutters between cards.

import { AVENUE, type Box, BRAIN, GUTTER, middle, type Point } from "./geometry";

export type Route = { path: string /** A point near the end, for a label. */; labelAt: Point };

const LANE = GUTTER / 2;
const CORNER = 10;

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
  return route([left.x + left.width, from], [bend, from], [bend, to], [right.x, to]);
}

export function cardToTool(card: Box, tool: Box): Route {
  const { y } = middle(card);
  // It leaves on the side away from the trunk, unless the tool is further in.
  const leftwards = card.x + card.width < 0 || card.x >= tool.x;
  const start = leftwards ? card.x : card.x + card.width;
  const gutter = start + (leftwards ? -LANE : LANE);
  const kerb = Math.sign(y) * (AVENUE - 4);
  const end = middle(tool).y;
  const approach = tool.x - (Math.abs(gutter - tool.x) <= GUTTER ? LANE : 3 * LANE);
  return route([start, y], [gutter, y], [gutter, kerb], [approach, kerb], [approach, end], [tool.x, end]);
}

export function cardToCard(from: Box, to: Box): Route {
  const [start, end] = [middle(from), middle(to)];
  const across = end.x > start.x ? 1 : -1;
  const exit = start.x + (across * from.width) / 2;
  const side = Math.sign(end.y);
  const far = end.y + (side * to.height) / 2;
  const entry = end.x - (across * to.width) / 4;
  const [gutter, lane, y] = [exit + across * LANE, far + side * (LANE + 6), start.y + side * 20];
  return {
    ...route([exit, y], [gutter, y], [gutter, lane], [entry, lane], [entry, far]),
    labelAt: { x: entry, y: lane },
  };
}

/** A path through the points, with rounded corners. */
function route(...corners: [number, number][]): Route {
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
