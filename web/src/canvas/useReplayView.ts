import { useReactFlow } from "@xyflow/react";
import { useEffect, useEffectEvent } from "react";
import { useBoard } from "./board";
import type { Camera } from "./camera";
import { type Box, boundingBox } from "./geometry";
import { useHighlights } from "./highlights";

/** Shows all of a run that is replayed beside its panel, and afterwards goes back to the view before. */
export function useReplayView(camera: Camera, middleRow: ReadonlyMap<string, Box>, ready: boolean): void {
  const flow = useReactFlow();
  const replaying = useHighlights((highlights) => highlights.replaying);
  const showRun = useEffectEvent(() => {
    const lit = [...useHighlights.getState().trace.marks.keys()];
    const boxes = lit.flatMap((key) => middleRow.get(key) ?? useBoard.getState().places.get(key) ?? []);
    if (boxes.length > 0) camera.frame(boundingBox(boxes));
  });
  useEffect(() => {
    if (replaying === undefined || !ready) return;
    const before = flow.getViewport();
    showRun();
    return () => camera.go(before);
  }, [replaying, ready, flow, camera]);
}
