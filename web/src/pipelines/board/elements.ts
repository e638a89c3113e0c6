// The scene as React Flow's nodes and edges. Sizes and handles are given, so nothing has to be drawn to be measured.

import { type Edge, type Node, type NodeHandle, Position } from "@xyflow/react";
import { type Point, wayOffset } from "../model/geometry";
import { INPUT, OUTPUT } from "../model/graph";
import type { SceneNode, SceneWire } from "../model/scene";
import { type Way, waysOf } from "../model/stage";

export type FlowNode = Node<SceneNode, "stage" | "channel">;
export type FlowEdge = Edge<SceneWire, "wire">;

const HANDLE = 10;
/** The id of the handle for the usual way out. Labels are escaped, since React Flow puts ids into selectors. */
const USUAL = "@";

export const handleOf = (way: Way): string => (way === null ? USUAL : encodeURIComponent(way));
export const wayOf = (handle: string | null | undefined): Way =>
  handle && handle !== USUAL ? decodeURIComponent(handle) : null;

function handlesOf({ id, box, stage }: SceneNode): NodeHandle[] {
  const at = (x: number, way: Way): Pick<NodeHandle, "x" | "y" | "width" | "height"> => ({
    x: x - HANDLE / 2,
    y: wayOffset(stage, way) - HANDLE / 2,
    width: HANDLE,
    height: HANDLE,
  });
  const ways = stage ? waysOf(stage) : id === OUTPUT ? [] : [null];
  const handles = ways.map(
    (way): NodeHandle => ({
      ...at(box.width, way),
      id: handleOf(way),
      type: "source",
      position: Position.Right,
    }),
  );
  return id === INPUT ? handles : [...handles, { ...at(0, null), type: "target", position: Position.Left }];
}

const nodes = new WeakMap<SceneNode, FlowNode>();
const edges = new WeakMap<SceneWire, FlowEdge>();

/** `dragged` is where the node is while the pointer holds it. */
export function flowNode(data: SceneNode, selected: boolean, dragged: Point | undefined): FlowNode {
  const [x, y] = dragged ?? [data.box.x, data.box.y];
  const known = nodes.get(data);
  if (known?.selected === selected && known.position.x === x && known.position.y === y) return known;
  const size = { width: data.box.width, height: data.box.height };
  const node: FlowNode = {
    ...size,
    data,
    selected,
    id: data.id,
    type: data.stage ? "stage" : "channel",
    position: { x, y },
    measured: size,
    handles: handlesOf(data),
  };
  nodes.set(data, node);
  return node;
}

export function flowEdge(data: SceneWire, selected: boolean): FlowEdge {
  const known = edges.get(data);
  if (known?.selected === selected) return known;
  const edge: FlowEdge = {
    data,
    selected,
    id: data.id,
    type: "wire",
    source: data.from,
    sourceHandle: handleOf(data.way),
    target: data.to,
  };
  edges.set(data, edge);
  return edge;
}
