import { useReactFlow } from "@xyflow/react";
import { useEffect, useEffectEvent } from "react";
import { useBoard } from "./board";
import type { Camera } from "./camera";
import { around, type Box } from "./geometry";
import { useSignals } from "./signals";

/** Shows all of a run that is replayed beside its panel, and afterwards goes back to the view before. */
export function useReplayView(camera: Camera, avenue: ReadonlyMap<string, Box>, ready: boolean): void {
  const flow = useReactFlow();
  const replaying = useSignals((signals) => signals.replaying);
  const showRun = useEffectEvent(() => {
    const lit = [...useSignals.getState().trace.marks.keys()];
    const boxes = lit.flatMap((key) => avenue.get(key) ?? useBoard.getState().places.get(key) ?? []);
    if (boxes.length > 0) camera.frame(around(boxes));
  });
  useEffect(() => {
    if (replaying === undefined || !ready) return;
    const before = flow.getViewport();
    showRun();
    return () => camera.go(before);
  }, [replaying, ready, flow, camera]);
}
