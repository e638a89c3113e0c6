// The nodes and wires to draw for one view. Their number follows the size of the screen, not of the catalogue.

import type { Edge, Node } from "@xyflow/react";
import { type Box, BRAIN, clusterBox, middleRowBox, overlaps, type Point } from "./geometry";
import { BRAIN_KEY, channelKey, clusterKey, MEMORY_KEY, nameIn, toolKey } from "./keys";
import type { Layout, Place } from "./layout";
import { type Light, type Link, linkId } from "./trace";
import { alongMiddleRow, brainToCard, cardToCard, cardToTool, type Route } from "./wires";

/** How much a zoom level shows: whole cards, only their names, or closed clusters. */
export type Detail = "cards" | "names" | "clusters";

/** Besides the states of a run: unused, to the likely skill, or between a skill and a tool that it may use. */
export type WireLook = Light | "idle" | "likely" | "reach";
export type WireEdge = Edge<Route & { look: WireLook; label?: Link["label"] }, "wire">;

export type SceneInput = {
  layout: Layout;
  places: ReadonlyMap<string, Place>;
  toolGroups: readonly string[];
  channels: readonly string[];
  view: Box;
  detail: Detail;
  /** Wires besides the idle ones. A later one replaces an earlier one. Their ends are drawn wherever they are. */
  wires: readonly (Omit<Link, "light"> & { look: WireLook })[];
  dragged: (Point & { key: string }) | null;
};

const FEW_CARDS = 120;
/** From here on, clusters are open however many skills there are. */
export const NAMES_ZOOM = 0.3;

export function detailAt(zoom: number, cards: number): Detail {
  // A few skills keep their whole cards longer, so that a small window can show all of them.
  if (zoom >= (cards > FEW_CARDS ? 0.66 : 0.55)) return "cards";
  return zoom >= (cards > FEW_CARDS ? NAMES_ZOOM : 0.2) ? "names" : "clusters";
}

/** The boxes of the brain, the channels, the memory and the tools. */
export function middleRowBoxes({
  toolGroups,
  channels,
}: Pick<SceneInput, "toolGroups" | "channels">): Map<string, Box> {
  const left = [...channels.map(channelKey), MEMORY_KEY];
  return new Map([
    ...left.map((key, index) => [key, middleRowBox("channel", index, left.length)] as const),
    [BRAIN_KEY, BRAIN],
    ...toolGroups.map(
      (group, index) => [toolKey(group), middleRowBox("tool", index, toolGroups.length)] as const,
    ),
  ]);
}

const kindOf = (key: string): string => key.split(":", 1)[0] ?? key;

function nodeAt(id: string, { x, y, width, height }: Box, closed: boolean): Node {
  const kind = kindOf(id);
  const card = kind === "skill" || kind === "file";
  const frame = kind === "cluster" && !closed;
  return {
    id,
    width,
    height,
    position: { x, y },
    measured: { width, height },
    type: card ? "card" : frame ? "frame" : kind,
    data: {},
    draggable: card,
    focusable: !frame,
    ariaLabel: kind === id ? id : `${kind} ${nameIn(id)}`,
    zIndex: frame ? -1 : 0,
  };
}

function routeOf(source: string, from: Box, target: string, to: Box): Route {
  if (target === BRAIN_KEY) return alongMiddleRow(from, to);
  if (kindOf(target) === "tool")
    return source === BRAIN_KEY ? alongMiddleRow(from, to) : cardToTool(from, to);
  return source === BRAIN_KEY ? brainToCard(to) : cardToCard(from, to);
}

export function sceneOf(input: SceneInput): { nodes: Node[]; edges: WireEdge[] } {
  const { layout, places, view, dragged } = input;
  const closed = input.detail === "clusters";
  const middleRow = middleRowBoxes(input);
  const boxes = new Map<string, Box>(closed ? [] : middleRow);
  const wires = new Map<string, SceneInput["wires"][number]>();
  const addIdleWire = (source: string, target: string): void =>
    void wires.set(linkId(source, target), { source, target, look: "idle" });
  const draw = (key: string): Box | undefined => {
    const box = middleRow.get(key) ?? places.get(key);
    if (box) boxes.set(key, key === dragged?.key ? { ...box, x: dragged.x, y: dragged.y } : box);
    return boxes.get(key);
  };
  const drawIfSeen = (key: string | null): void => {
    const place = key === null ? undefined : places.get(key);
    if (key === null || !place || !overlaps(place, view)) return;
    draw(key);
    if (place.cluster === 0) addIdleWire(BRAIN_KEY, key);
  };

  for (const key of boxes.keys()) {
    if (kindOf(key) === "channel" || key === MEMORY_KEY) addIdleWire(key, BRAIN_KEY);
    if (kindOf(key) === "tool") addIdleWire(BRAIN_KEY, key);
  }
  layout.clusters.forEach(({ slots }, index) => {
    const box = clusterBox(layout.grid, index);
    if (!overlaps(box, view)) return;
    if (index === 0 ? closed : slots.some(Boolean)) boxes.set(clusterKey(index), box);
    if (!closed) slots.forEach(drawIfSeen);
  });
  if (!closed) Object.keys(layout.moved).forEach(drawIfSeen);
  if (dragged) draw(dragged.key);
  for (const wire of input.wires) wires.set(linkId(wire.source, wire.target), wire);

  const edges = [...wires].flatMap(([id, { source, target, look, label }]): WireEdge[] => {
    const from = draw(source);
    const to = draw(target);
    if (!from || !to) return [];
    return [
      { id, source, target, type: "wire", data: { ...routeOf(source, from, target, to), look, label } },
    ];
  });
  // Wires share their trunks, so those in use are painted last.
  const order = ({ data }: WireEdge): number => (data?.look === "idle" ? 0 : data?.look === "used" ? 1 : 2);
  edges.sort((a, b) => order(a) - order(b));
  return { nodes: [...boxes].map(([key, box]) => nodeAt(key, box, closed)), edges };
}

/** Gives back the old object for each node or edge that is unchanged, so that React Flow skips it. */
export function keepUnchanged<Item extends { id: string }>(
  before: readonly Item[],
  next: Item[],
  same: (a: Item, b: Item) => boolean,
): Item[] {
  const old = new Map(before.map((item) => [item.id, item]));
  return next.map((item) => {
    const known = old.get(item.id);
    return known && same(known, item) ? known : item;
  });
}
