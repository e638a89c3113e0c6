// Moves the view. Only a person's action ever does.

import { getViewportForBounds, useReactFlow, useReactFlowStoreApi, type Viewport } from "@xyflow/react";
import { useMemo } from "react";
import { groupsOf } from "../skills/describe";
import { useLive } from "../state/store";
import { useBoard } from "./board";
import { type Box, boundingBox, CORE_SIZE, centreOf, clusterBox, GUTTER, grow, slotBox } from "./geometry";
import { detailAt, middleRowBoxes, NAMES_ZOOM } from "./scene";

export const MIN_ZOOM = 0.008;
export const MAX_ZOOM = 1.6;
/** The toolbar lies over the top of the canvas. */
const TOOLBAR = 52;
/** Chips and buttons lie over its bottom corners, which only a board with clusters reaches. */
const HUD = 60;
const MARGIN = 16;
const READABLE_ZOOM = 0.85;
/** The view leaves room for this many more skills, so that a new file appears where it can be seen. */
const SPARE_CELLS = 3;
/** The least width, in pixels, at which a closed cluster's name can be read. */
const READABLE_CLUSTER = 64;

export type Camera = {
  go: (viewport: Viewport) => void;
  /** Shows all of the box, as large as fits. */
  frame: (box: Box) => void;
  /** Shows a cluster near enough for it to open, from its title on if it does not fit. */
  enter: (box: Box) => void;
  /** Makes the box visible and readable, and moves no more than that needs. */
  reveal: (box: Box) => void;
  pan: (x: number, y: number) => void;
  zoom: (factor: number) => void;
};

export function wholeBoard(): Box {
  const { layout, places } = useBoard.getState();
  const { grid } = layout;
  const clusters = layout.clusters.flatMap(({ slots }, index) => {
    if (index > 0) return slots.some(Boolean) ? [clusterBox(grid, index)] : [];
    const cells = Math.min(slots.length + SPARE_CELLS, CORE_SIZE);
    return Array.from({ length: cells }, (_, slot) => grow(slotBox(grid, 0, slot), GUTTER / 2));
  });
  const { tools, channels } = useLive.getState();
  const middleRow = middleRowBoxes({ toolGroups: groupsOf(tools), channels: channels.map(({ id }) => id) });
  return boundingBox([
    ...middleRow.values(),
    ...clusters,
    ...Object.keys(layout.moved).flatMap((key) => places.get(key) ?? []),
  ]);
}

/** `left` pixels of the canvas are covered by a panel. */
function viewportFor(box: Box, width: number, height: number, left = 0): Viewport {
  const padding = {
    top: `${TOOLBAR}px`,
    right: `${MARGIN}px`,
    bottom: `${useBoard.getState().layout.clusters.length > 1 ? HUD : MARGIN}px`,
    left: `${left + MARGIN}px`,
  } as const;
  return getViewportForBounds(box, width, height, MIN_ZOOM, 1, padding);
}

/** The whole board or, where that would be too small to read, its middle. */
export function firstView(width: number, height: number): Viewport {
  const whole = viewportFor(wholeBoard(), width, height);
  const zoom = READABLE_CLUSTER / clusterBox(useBoard.getState().layout.grid, 1).width;
  return whole.zoom >= zoom ? whole : { x: width / 2, y: (height + TOOLBAR) / 2, zoom };
}

export function useCamera(): Camera {
  const flow = useReactFlow();
  const { viewportStore } = useReactFlowStoreApi();
  return useMemo(() => {
    function go(viewport: Viewport, ms = 350): void {
      const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
      void flow.setViewport(viewport, { duration: still ? 0 : ms, interpolate: "linear" });
    }
    function space(): { width: number; height: number; left: number } {
      const { width, height } = viewportStore.getState();
      const canvas = document.querySelector(".canvas");
      const left = canvas ? Number.parseFloat(getComputedStyle(canvas).getPropertyValue("--covered")) : 0;
      return { width, height, left: left < width * 0.7 ? left : 0 };
    }
    return {
      go,
      frame(box) {
        const { width, height, left } = space();
        go(viewportFor(box, width, height, left));
      },
      enter(box) {
        const { width, height, left } = space();
        const whole = viewportFor(box, width, height, left);
        const zoom = NAMES_ZOOM * 1.1;
        go(
          whole.zoom > NAMES_ZOOM
            ? whole
            : { x: left + MARGIN - box.x * zoom, y: TOOLBAR - box.y * zoom, zoom },
        );
      },
      reveal(box) {
        const { width, height, left } = space();
        const { x, y, zoom } = flow.getViewport();
        const shift = (start: number, size: number, min: number, max: number): number =>
          Math.max(min + MARGIN - start, 0) + Math.min(max - MARGIN - start - size, 0);
        const dx = shift(x + box.x * zoom, box.width * zoom, left, width);
        const dy = shift(y + box.y * zoom, box.height * zoom, TOOLBAR - MARGIN, height);
        const centre = centreOf(box);
        const readable = detailAt(zoom, useBoard.getState().cards.size) === "cards";
        if (readable && Math.hypot(dx, dy) < width / 2) go({ x: x + dx, y: y + dy, zoom });
        else
          go({
            x: (left + width) / 2 - centre.x * READABLE_ZOOM,
            y: height / 2 - centre.y * READABLE_ZOOM,
            zoom: READABLE_ZOOM,
          });
      },
      pan(dx, dy) {
        const { x, y, zoom } = flow.getViewport();
        go({ x: x + dx, y: y + dy, zoom }, 0);
      },
      zoom(factor) {
        const { width, height } = space();
        const before = flow.getViewport();
        const zoom = Math.min(Math.max(before.zoom * factor, MIN_ZOOM), MAX_ZOOM);
        const about = (centre: number, at: number): number => centre - ((centre - at) * zoom) / before.zoom;
        go({ x: about(width / 2, before.x), y: about(height / 2, before.y), zoom }, 150);
      },
    };
  }, [flow, viewportStore]);
}
