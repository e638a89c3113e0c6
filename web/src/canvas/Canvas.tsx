import "./canvas.css";
import "./nodes.css";
import { ReactFlow, ReactFlowProvider, type Viewport } from "@xyflow/react";
import {
  type KeyboardEvent,
  type MouseEvent,
  type ReactNode,
  useCallback,
  useEffect,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import { navigate } from "wouter/use-browser-location";
import { path } from "../api/client";
import { settingsOf } from "../channels/describe";
import { moveCard, useBoard } from "./board";
import { CardNode } from "./CardNode";
import { ClusterNode, FrameNode } from "./ClusterNodes";
import { type Camera, firstView, MAX_ZOOM, MIN_ZOOM, useCamera, wholeBoard } from "./camera";
import { CORE, filledBox } from "./geometry";
import { Hud } from "./Hud";
import { MEMORY_KEY, nameIn } from "./keys";
import { BrainNode, ChannelNode, MemoryNode, ToolNode } from "./MiddleRowNodes";
import { DetailContext, SelectionContext } from "./NodeShell";
import type { SceneInput } from "./scene";
import { Toolbar } from "./Toolbar";
import { useReplayView } from "./useReplayView";
import { useScene } from "./useScene";
import { Wire } from "./Wire";

const NODE_TYPES = {
  brain: BrainNode,
  card: CardNode,
  tool: ToolNode,
  channel: ChannelNode,
  memory: MemoryNode,
  cluster: ClusterNode,
  frame: FrameNode,
};
const EDGE_TYPES = { wire: Wire };
const KEYBOARD_HELP =
  "Press Enter to open it. Arrow keys move the view, plus and minus zoom, and 0 shows everything.";
const ARIA_LABELS = {
  "node.a11yDescription.default": KEYBOARD_HELP,
  "node.a11yDescription.keyboardDisabled": KEYBOARD_HELP,
};
const PAN_STEP = 80;

/** The view outlasts a visit to the pipeline editor. */
let lastViewport: Viewport | undefined;

/** `selection` is the key of the node whose panel is open. */
export function Canvas({ selection }: { selection: string | null }): ReactNode {
  const element = useRef<HTMLElement>(null);
  const [viewport, setViewport] = useState(lastViewport);
  useLayoutEffect(() => {
    const { clientWidth = 0, clientHeight = 0 } = element.current ?? {};
    setViewport((known) => known ?? firstView(clientWidth, clientHeight));
  }, []);
  return (
    <section ref={element} className="canvas" aria-label="Brain Canvas">
      {viewport && (
        <ReactFlowProvider>
          <Flow selection={selection} viewport={viewport} />
        </ReactFlowProvider>
      )}
    </section>
  );
}

/** The first click of a double click can move the view, and the second then lands on something else. */
const isSecondClick = (click: MouseEvent): boolean => click.detail > 1;

function open(key: string, camera: Camera): void {
  const name = nameIn(key);
  if (key.startsWith("skill:")) navigate(path`/skills/${name}`);
  else if (key.startsWith("tool:")) navigate(path`/tools/${name}`);
  else if (key === MEMORY_KEY) navigate("/memory");
  else if (key.startsWith("file:")) navigate("/problems");
  else if (key.startsWith("channel:")) navigate(settingsOf(name));
  else if (key.startsWith("cluster:")) {
    const { grid, clusters } = useBoard.getState().layout;
    const index = Number(name);
    const box = index === 0 ? CORE : filledBox(grid, index, clusters[index]?.slots.length ?? 0);
    camera.enter(box);
  } else navigate("/settings/model");
}

function onKey(event: KeyboardEvent, camera: Camera): void {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  // On a link in a node, Enter follows the link.
  const focused = (event.target as HTMLElement).closest<HTMLElement>("a, .react-flow__node")?.dataset.id;
  const actions: Record<string, (() => void) | undefined> = {
    Enter: focused === undefined ? undefined : () => open(focused, camera),
    ArrowLeft: () => camera.pan(PAN_STEP, 0),
    ArrowRight: () => camera.pan(-PAN_STEP, 0),
    ArrowUp: () => camera.pan(0, PAN_STEP),
    ArrowDown: () => camera.pan(0, -PAN_STEP),
    "+": () => camera.zoom(1.4),
    "=": () => camera.zoom(1.4),
    "-": () => camera.zoom(1 / 1.4),
    0: () => camera.frame(wholeBoard()),
  };
  const action = actions[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

function Flow({ selection, viewport }: { selection: string | null; viewport: Viewport }): ReactNode {
  const [dragged, setDragged] = useState<SceneInput["dragged"]>(null);
  const [ready, setReady] = useState(false);
  const { nodes, edges, detail, middleRow } = useScene(selection, dragged);
  const camera = useCamera();
  useReplayView(camera, middleRow, ready);

  // biome-ignore lint/correctness/useExhaustiveDependencies: only a new selection may move the view
  useEffect(() => {
    const box =
      selection === null
        ? undefined
        : (middleRow.get(selection) ?? useBoard.getState().places.get(selection));
    if (box && ready) camera.reveal(box);
  }, [selection, ready]);

  // Handlers keep their identity, or else React Flow renders every node again.
  const onNodeClick = useCallback(
    (click: MouseEvent, { id, type }: { id: string; type?: string }) =>
      type === "frame" || isSecondClick(click) ? undefined : open(id, camera),
    [camera],
  );

  return (
    <DetailContext value={detail}>
      <SelectionContext value={selection}>
        <Toolbar camera={camera} />
        <ReactFlow
          data-detail={detail}
          tabIndex={0}
          aria-label="Skills, tools and channels"
          nodes={nodes}
          edges={edges}
          nodeTypes={NODE_TYPES}
          edgeTypes={EDGE_TYPES}
          defaultViewport={viewport}
          minZoom={MIN_ZOOM}
          maxZoom={MAX_ZOOM}
          zIndexMode="manual"
          nodeDragThreshold={4}
          nodesConnectable={false}
          elementsSelectable={false}
          edgesFocusable={false}
          zoomOnDoubleClick={false}
          deleteKeyCode={null}
          selectionKeyCode={null}
          panActivationKeyCode={null}
          ariaLabelConfig={ARIA_LABELS}
          onInit={() => setReady(true)}
          onKeyDown={(event) => onKey(event, camera)}
          onNodeClick={onNodeClick}
          onPaneClick={(click) => selection !== null && !isSecondClick(click) && navigate("/")}
          onNodeDrag={(_, { id, position }) => setDragged({ key: id, ...position })}
          onNodeDragStop={(_, { id, position }) => {
            moveCard(id, position);
            setDragged(null);
          }}
          onMoveEnd={(_, moved) => {
            lastViewport = moved;
          }}
        />
        <Hud camera={camera} />
      </SelectionContext>
    </DetailContext>
  );
}
