import { type ReactNode, useMemo } from "react";
import { useShallow } from "zustand/react/shallow";
import { useLive } from "../state/store";
import { STAGE_DRAG } from "./board/Board";
import { useCamera } from "./board/view";
import { useEditor } from "./context";
import { type Offer, offersOf } from "./model/offers";
import { Picker } from "./Picker";

export function useOffers(): Offer[] {
  const { id } = useEditor();
  const known = useLive(useShallow(({ skills, tools, pipelines }) => ({ skills, tools, pipelines })));
  return useMemo(() => offersOf(known, id), [known, id]);
}

export function Palette(): ReactNode {
  const editor = useEditor();
  const camera = useCamera();
  return (
    <aside className="stage-palette" aria-label="Palette">
      <Picker
        label="Search stages"
        options={useOffers()}
        onPick={({ blueprint }) => {
          editor.add(blueprint);
          camera.focusBoard();
        }}
        onDrag={({ blueprint }, { dataTransfer }) => {
          dataTransfer.setData(STAGE_DRAG, JSON.stringify({ stages: [blueprint] }));
          dataTransfer.effectAllowed = "copy";
        }}
      />
    </aside>
  );
}
