import { ViewportPortal } from "@xyflow/react";
import type { ReactNode } from "react";
import { useEditor } from "../context";
import { type Box, HEAD_HEIGHT } from "../model/geometry";

/** Shown between Input and Output while the board is empty. */
export function FirstStage({ between: { x, y, width } }: { between: Box }): ReactNode {
  const editor = useEditor();
  return (
    <ViewportPortal>
      <button
        type="button"
        className="first-stage nopan"
        style={{ left: x + width / 2, top: y + HEAD_HEIGHT / 2 }}
        onClick={() => editor.set({ popup: { kind: "add", placement: {} } })}
      >
        <strong>Add the first stage</strong>
        <span className="muted">Drag a skill here from the palette, or press A</span>
      </button>
    </ViewportPortal>
  );
}
