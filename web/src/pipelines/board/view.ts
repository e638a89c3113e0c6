// Moves the board's camera and the focus.

import { getViewportForBounds, useReactFlow, useReactFlowStoreApi, type Viewport } from "@xyflow/react";
import { useMemo } from "react";
import { flushSync } from "react-dom";
import { useEditor } from "../context";
import { BOARD, type View } from "../keys";
import { type Box, boundsOf, ROW_GAP } from "../model/geometry";
import { INPUT } from "../model/graph";

export const MIN_ZOOM = 0.1;
export const MAX_ZOOM = 1.6;
/** Further out than this, a node is only a block with a name. */
export const DETAIL_ZOOM = 0.3;
export const INSPECTOR = "pipeline-inspector";
const MARGIN = 24;
/** The part of the board that the run bar covers. */
const COVERED = 96;
/** A pipeline opens no further out than this. */
const READABLE = 0.4;

export interface Camera extends View {
  /** The first view: everything if that can be read, and else the start. */
  open: () => void;
  /** Pans no further than it takes to show this node. */
  reveal: (id: string) => void;
}

export function useCamera(): Camera {
  const editor = useEditor();
  const flow = useReactFlow();
  const { viewportStore } = useReactFlowStoreApi();
  return useMemo(() => {
    const withRunCard = (box: Box): Box => ({ ...box, height: box.height + ROW_GAP });
    const glide = (viewport: Viewport): void => {
      const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
      void flow.setViewport(viewport, { duration: still ? 0 : 180, interpolate: "linear" });
    };
    const whole = (): Viewport => {
      const { width, height } = viewportStore.getState();
      const bounds = withRunCard(boundsOf(editor.state.scene.boxes.values()));
      return getViewportForBounds(bounds, width, height - COVERED, MIN_ZOOM, 1, `${MARGIN}px`);
    };
    const atStart = (zoom: number): Viewport => {
      const { x = 0, y = 0 } = editor.state.scene.boxes.get(INPUT) ?? {};
      return { zoom, x: MARGIN - x * zoom, y: viewportStore.getState().height * 0.4 - y * zoom };
    };
    return {
      open: () => void flow.setViewport(whole().zoom >= READABLE ? whole() : atStart(0.7)),
      fit: () => glide(whole().zoom > MIN_ZOOM ? whole() : atStart(MIN_ZOOM)),
      zoom: (factor) => void flow.zoomTo(flow.getZoom() * factor, { duration: 120 }),
      reveal(id) {
        const box = editor.state.scene.boxes.get(id);
        if (!box) return;
        const { width, height } = viewportStore.getState();
        const { x, y, zoom } = flow.getViewport();
        const within = (offset: number, start: number, size: number, room: number): number =>
          Math.max(MARGIN - start * zoom, Math.min(offset, room - MARGIN - (start + size) * zoom));
        const next = {
          zoom,
          x: within(x, box.x, box.width, width),
          y: within(y, box.y, withRunCard(box).height, height - COVERED),
        };
        if (next.x !== x || next.y !== y) glide(next);
      },
      focusBoard: () => document.getElementById(BOARD)?.focus({ preventScroll: true }),
      focusInspector() {
        flushSync(() => editor.set({ inspector: true }));
        const panel = document.getElementById(INSPECTOR);
        (
          panel?.querySelector<HTMLElement>("input, textarea, select") ?? panel?.querySelector("button")
        )?.focus();
      },
    };
  }, [editor, flow, viewportStore]);
}
