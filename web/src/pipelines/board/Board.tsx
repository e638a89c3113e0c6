import "./board.css";
import "./wires.css";
import {
  Background,
  type EdgeChangeset,
  type FinalConnectionState,
  MiniMap,
  type NodeChangeset,
  Panel,
  ReactFlow,
  type SelectionChange,
  SelectionMode,
  useReactFlow,
} from "@xyflow/react";
import { Maximize, Minus, Plus } from "lucide-react";
import { type DragEvent, type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import { Button, IconButton } from "../../ui/Button";
import { useEditor, useEditorState } from "../context";
import { nodeName, summary, wireName } from "../describe";
import { BOARD } from "../keys";
import { isPipelineFile } from "../model/clipboard";
import { splice } from "../model/edit";
import { aligned, boundsOf, GRID, HEAD_HEIGHT, type Point, STAGE_WIDTH } from "../model/geometry";
import { move } from "../model/layout";
import type { SceneWire } from "../model/scene";
import { mainWay } from "../model/stage";
import { ChannelNode } from "./ChannelNode";
import { type FlowEdge, type FlowNode, flowEdge, flowNode, wayOf } from "./elements";
import { FirstStage } from "./FirstStage";
import { StageNode } from "./StageNode";
import { MAX_ZOOM, MIN_ZOOM, useCamera } from "./view";
import { WireEdge } from "./WireEdge";

/** The type under which the palette drags a stage, as a pipeline file with that stage alone. */
export const STAGE_DRAG = "application/x-skillwire-stage";

const NODE_TYPES = { stage: StageNode, channel: ChannelNode };
const EDGE_TYPES = { wire: WireEdge };
const SNAP: Point = [GRID, GRID];
const MULTI_SELECT = ["Shift", "Meta", "Control"];
const PAN_BUTTONS = [1, 2];
/** From this many nodes on, the board has a map and draws only what is in view. */
const LARGE = 24;

type Pointer = { clientX: number; clientY: number };

const pointerOf = (event: Pointer | TouchEvent): Pointer =>
  "clientX" in event ? event : (event.changedTouches[0] ?? { clientX: 0, clientY: 0 });

function idsUnder({ clientX, clientY }: Pointer, selector: string): string[] {
  return document
    .elementsFromPoint(clientX, clientY)
    .flatMap((element) => element.closest(selector)?.getAttribute("data-id") ?? []);
}

export function Board(): ReactNode {
  const editor = useEditor();
  const camera = useCamera();
  const flow = useReactFlow();
  const scene = useEditorState((state) => state.scene);
  const selection = useEditorState((state) => state.selection);
  const palette = useEditorState((state) => state.palette);
  const [dragged, setDragged] = useState<ReadonlyMap<string, Point>>(new Map());
  const [opened, setOpened] = useState(false);
  const frame = useRef<HTMLDivElement>(null);
  const nodes = useMemo(
    () =>
      [...scene.nodes.values()].map((node) => flowNode(node, selection.has(node.id), dragged.get(node.id))),
    [scene, selection, dragged],
  );
  const edges = useMemo(
    () => [...scene.wires.values()].map((wire) => flowEdge(wire, selection.has(wire.id))),
    [scene, selection],
  );

  useEffect(
    () =>
      editor.store.subscribe(
        (now, before) => now.reveal && now.reveal !== before.reveal && camera.reveal(now.reveal.id),
      ),
    [editor, camera],
  );

  /** The place for a stage whose head is under the pointer, `inset` from its left edge. */
  function placeAt({ clientX, clientY }: Pointer, inset = STAGE_WIDTH / 2): Point {
    const { x, y } = flow.screenToFlowPosition({ x: clientX, y: clientY });
    return aligned([x - inset, y - HEAD_HEIGHT / 2], scene.boxes);
  }

  function aimAtWire(pointer: Pointer, except?: string): void {
    const wires = idsUnder(pointer, ".react-flow__edge").flatMap((id) => scene.wires.get(id) ?? []);
    const target = wires.find(({ from, to, faint }) => from !== except && to !== except && !faint);
    if ((target?.id ?? null) !== editor.state.dropWire) editor.set({ dropWire: target?.id ?? null });
  }

  function takeAimedWire(): SceneWire | undefined {
    const wire = scene.wires.get(editor.state.dropWire ?? "");
    editor.set({ dropWire: null });
    return wire;
  }

  function changeSelection(changes: SelectionChange[]): void {
    if (changes.length === 0) return;
    const ids = new Set(editor.state.selection);
    for (const { id, selected } of changes) {
      if (selected) ids.add(id);
      else ids.delete(id);
    }
    editor.select(ids);
  }

  function onNodesChange(changes: NodeChangeset<FlowNode>): void {
    changeSelection(changes.getByType("select"));
    const moves = changes
      .getByType("position")
      .flatMap(({ id, position, dragging }): [string, Point][] =>
        dragging && position ? [[id, [position.x, position.y]]] : [],
      );
    if (moves.length > 0) setDragged((before) => new Map([...before, ...moves]));
  }

  function dropNodes(moved: FlowNode[]): void {
    const places = moved.map(({ id, position: { x, y } }): [string, Point] => [
      id,
      moved.length > 1 ? [x, y] : aligned([x, y], scene.boxes, id),
    ]);
    const file = move(editor.file, new Map(places));
    const wire = takeAimedWire();
    editor.edit(wire && moved[0] ? splice(file, moved[0].id, wire) : file);
    setDragged(new Map());
  }

  /** A wire may end anywhere on a node. One that ends on the empty board asks for a new stage. */
  function endWire(event: MouseEvent | TouchEvent, { fromHandle, toHandle }: FinalConnectionState): void {
    if (!fromHandle) return;
    const pointer = pointerOf(event);
    const near = toHandle && toHandle.type !== fromHandle.type ? toHandle : null;
    const other = near?.nodeId ?? idsUnder(pointer, ".react-flow__node")[0];
    const port = { from: fromHandle.nodeId, way: wayOf(fromHandle.id) };
    if (other === port.from) return;
    if (other === undefined) {
      const inside = frame.current?.contains(document.elementFromPoint(pointer.clientX, pointer.clientY));
      if (inside && fromHandle.type === "source")
        editor.set({ popup: { kind: "add", placement: { port, at: placeAt(pointer, 0) } } });
    } else if (fromHandle.type === "source") {
      editor.connect(port, other);
    } else {
      const source = editor.stage(other);
      editor.connect(
        { from: other, way: near ? wayOf(near.id) : source ? mainWay(source) : null },
        port.from,
      );
    }
  }

  function dragOver(event: DragEvent): void {
    if (!event.dataTransfer.types.includes(STAGE_DRAG)) return;
    event.preventDefault();
    aimAtWire(event);
  }

  function drop(event: DragEvent): void {
    if (!event.dataTransfer.types.includes(STAGE_DRAG)) return;
    event.preventDefault();
    const file: unknown = JSON.parse(event.dataTransfer.getData(STAGE_DRAG));
    const wire = takeAimedWire();
    if (isPipelineFile(file) && file.stages[0]) editor.add(file.stages[0], { wire, at: placeAt(event) });
    camera.focusBoard();
  }

  return (
    <div
      ref={frame}
      id={BOARD}
      className="board"
      role="application"
      aria-label="Pipeline board. Arrow keys select, A adds a stage, C connects, Enter opens the inspector."
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the board is one tab stop, and has keys of its own
      tabIndex={0}
      data-opened={opened}
      onPointerDownCapture={camera.focusBoard}
      // A click on one of its buttons leaves the keys with the board.
      onMouseDownCapture={(event) =>
        event.target instanceof Element && event.target.closest("button") && event.preventDefault()
      }
      onDragOver={dragOver}
      onDragLeave={() => editor.state.dropWire && editor.set({ dropWire: null })}
      onDrop={drop}
      onDoubleClick={(event) => {
        if (!(event.target instanceof Element) || !event.target.matches(".react-flow__pane")) return;
        editor.set({ popup: { kind: "add", placement: { at: placeAt(event) } } });
      }}
    >
      <ReactFlow<FlowNode, FlowEdge>
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        onInit={() => {
          camera.open();
          setOpened(true);
        }}
        onNodesChange={onNodesChange}
        onEdgesChange={(changes: EdgeChangeset<FlowEdge>) => changeSelection(changes.getByType("select"))}
        onNodeDrag={(event, node, all) =>
          all.length === 1 && node.data.loose && aimAtWire(pointerOf(event), node.id)
        }
        onNodeDragStop={(_, __, moved) => dropNodes(moved)}
        onNodeDoubleClick={camera.focusInspector}
        onConnectEnd={endWire}
        elevateEdgesOnSelect={false}
        connectOnClick={false}
        connectionRadius={28}
        minZoom={MIN_ZOOM}
        maxZoom={MAX_ZOOM}
        snapToGrid
        snapGrid={SNAP}
        panOnScroll
        panOnDrag={matchMedia("(pointer: coarse)").matches || PAN_BUTTONS}
        selectionOnDrag
        selectionMode={SelectionMode.Partial}
        selectionKeyCode={null}
        multiSelectionKeyCode={MULTI_SELECT}
        zoomOnDoubleClick={false}
        deleteKeyCode={null}
        disableKeyboardA11y
        nodesFocusable={false}
        edgesFocusable={false}
        onlyRenderVisibleElements={nodes.length >= LARGE}
      >
        <Background gap={24} size={1.6} />
        {nodes.length >= LARGE && <MiniMap pannable zoomable position="top-right" className="card" />}
        {!palette && (
          <Panel position="top-left">
            <Button icon={Plus} onClick={() => editor.set({ palette: true })}>
              Add a stage
            </Button>
          </Panel>
        )}
        <Panel position="bottom-left" className="board-zoom card">
          <IconButton
            icon={Minus}
            label="Zoom out"
            data-repeatable
            compact
            onClick={() => camera.zoom(0.8)}
          />
          <IconButton icon={Plus} label="Zoom in" data-repeatable compact onClick={() => camera.zoom(1.25)} />
          <IconButton icon={Maximize} label="Fit to the window" compact onClick={camera.fit} />
        </Panel>
        {scene.nodes.size === 2 && <FirstStage between={boundsOf(scene.boxes.values())} />}
      </ReactFlow>
      <Announcement />
    </div>
  );
}

/** Tells a screen reader what is selected. */
function Announcement(): ReactNode {
  const text = useEditorState(({ selection, scene }) => {
    const [id] = selection;
    if (id === undefined || selection.size > 1) return `${selection.size} selected`;
    const wire = scene.wires.get(id);
    const stage = scene.nodes.get(id)?.stage;
    return wire ? `Wire ${wireName(wire)}` : stage ? `${id}, ${summary(stage)}` : nodeName(id);
  });
  return (
    <p className="visually-hidden" aria-live="polite">
      {text}
    </p>
  );
}
