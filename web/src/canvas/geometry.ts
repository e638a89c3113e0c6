// Where things are on the canvas. The brain is at the origin, on a middle row that holds channels to
// its left and tools to its right. Skills sit in cells above and below: first in the core, which is
// the 16 cells around the brain, and then in clusters.

export type Point = { x: number; y: number };
export type Box = Point & { width: number; height: number };
/** The columns and rows of every cluster but the core. */
export type Grid = { columns: number; rows: number };

export const CARD = { width: 244, height: 130 };
export const GUTTER = 28;
/** From the centre line of the middle row to its edge. */
export const MIDDLE_ROW_EDGE = 128;
export const BRAIN: Box = { x: -84, y: -64, width: 168, height: 128 };

const CELL = { width: CARD.width + GUTTER, height: CARD.height + GUTTER };
const TOOL = { width: 244, height: 48 };
const CHANNEL = { width: 168, height: 40 };
const PER_COLUMN = 4;

const CLUSTER_TITLE = 56;

/** Column and row of the core's cells, in an order that keeps a few skills balanced around the brain. */
const CORE_CELLS = [1, 2].flatMap((row) =>
  [0.5, 1.5].flatMap((column) => [-row, row].flatMap((y) => [-column, column].map((x) => ({ x, y })))),
);
export const CORE_SIZE = CORE_CELLS.length;
const CORE_REACH = MIDDLE_ROW_EDGE + 2 * CELL.height;
export const CORE: Box = {
  x: -2 * CELL.width,
  y: -CORE_REACH,
  width: 4 * CELL.width,
  height: 2 * CORE_REACH,
};

/** Clusters grow with the catalogue, so that their names can all be read at once. */
export function gridFor(skills: number): Grid {
  if (skills <= 250) return { columns: 4, rows: 4 };
  return skills <= 2500 ? { columns: 6, rows: 8 } : { columns: 12, rows: 16 };
}

export function capacity(grid: Grid, cluster: number): number {
  return cluster === 0 ? CORE_SIZE : grid.columns * grid.rows;
}

/** Grid positions for clusters, nearest to the brain first. Row 0 is left to the middle row. */
const clusterCells: Point[] = [];

function clusterCell(index: number): Point {
  for (let reach = Math.ceil(Math.sqrt(index + 1)) + 2; index >= clusterCells.length; reach *= 2) {
    // The positions within one distance fill a rounded rectangle, wider than it is high, as a screen is.
    const distance = ({ x, y }: Point): number =>
      Math.sqrt(Math.hypot(x ** 2, ((Math.abs(y) - 0.35) * 1.2) ** 2));
    const span = Array.from({ length: 4 * reach + 1 }, (_, step) => step - 2 * reach);
    const near = span
      .flatMap((y) => span.map((x) => ({ x, y })))
      .filter((at) => at.y !== 0 && distance(at) <= reach);
    clusterCells.length = 0;
    for (const at of near.sort((a, b) => distance(a) - distance(b))) clusterCells.push(at);
  }
  return clusterCells[index] as Point;
}

/** Clusters 1 to `count`, in reading order. */
export function clustersInReadingOrder(count: number): number[] {
  const inOrder = Array.from({ length: count }, (_, index) => ({
    cluster: index + 1,
    ...clusterCell(index),
  }));

  return inOrder.sort((a, b) => a.y - b.y || a.x - b.x).map(({ cluster }) => cluster);
}

/** Cluster 0 is the core. */
export function clusterBox(grid: Grid, cluster: number): Box {
  if (cluster === 0) return CORE;
  const { x, y } = clusterCell(cluster - 1);
  const width = grid.columns * CELL.width + GUTTER;
  const height = grid.rows * CELL.height + GUTTER + CLUSTER_TITLE;
  const gap = Math.round(width / 14);
  // Small clusters close in around the core. Large ones line up, because they are mostly seen from afar.
  const first = x === 0 || width > CORE.width + GUTTER ? CORE_REACH + gap : MIDDLE_ROW_EDGE + GUTTER;
  const near = first + (Math.abs(y) - 1) * (height + gap);
  return { x: x * (width + gap) - width / 2, y: y > 0 ? near : -near - height, width, height };
}

export function slotBox(grid: Grid, cluster: number, slot: number): Box {
  const cell = CORE_CELLS[slot];
  if (cluster === 0 && cell) {
    const near = MIDDLE_ROW_EDGE + GUTTER + (Math.abs(cell.y) - 1) * CELL.height;
    return { x: cell.x * CELL.width - CARD.width / 2, y: cell.y > 0 ? near : -near - CARD.height, ...CARD };
  }
  const { x, y } = clusterBox(grid, cluster);
  return {
    x: x + GUTTER + (slot % grid.columns) * CELL.width,
    y: y + GUTTER + CLUSTER_TITLE + Math.floor(slot / grid.columns) * CELL.height,
    ...CARD,
  };
}

/** The part of a cluster that its first `slots` cells take. */
export function filledBox(grid: Grid, cluster: number, slots: number): Box {
  const box = clusterBox(grid, cluster);
  return { ...box, height: box.height - (grid.rows - Math.ceil(slots / grid.columns)) * CELL.height };
}

/** The place of one of `total` tool groups or channels, in columns that grow away from the brain. */
export function middleRowBox(kind: "tool" | "channel", index: number, total: number): Box {
  const size = kind === "tool" ? TOOL : CHANNEL;
  const column = Math.floor(index / PER_COLUMN);
  const inColumn = Math.min(total - column * PER_COLUMN, PER_COLUMN);
  const near = CELL.width + GUTTER / 2 + column * (size.width + GUTTER);
  const y = ((index % PER_COLUMN) - (inColumn - 1) / 2) * (size.height + 10) - size.height / 2;
  return { x: kind === "tool" ? near : -near - size.width, y, ...size };
}

export function overlaps(a: Box, b: Box): boolean {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

export function grow({ x, y, width, height }: Box, margin: number): Box {
  return { x: x - margin, y: y - margin, width: width + 2 * margin, height: height + 2 * margin };
}

export function boundingBox(boxes: readonly Box[]): Box {
  return boxes.reduce((a, b) => {
    const x = Math.min(a.x, b.x);
    const y = Math.min(a.y, b.y);
    const right = Math.max(a.x + a.width, b.x + b.width);
    const bottom = Math.max(a.y + a.height, b.y + b.height);
    return { x, y, width: right - x, height: bottom - y };
  });
}

export function centreOf({ x, y, width, height }: Box): Point {
  return { x: x + width / 2, y: y + height / 2 };
}
