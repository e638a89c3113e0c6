// Unsaved work follows a pipeline that gets another name: in any tab, on disk or by an undo, and open or not.

import { type ReactNode, useEffect } from "react";
import type { PipelineInfo } from "../api/types.gen";
import { useJournal } from "../history/History";
import { useLive, usePipeline } from "../state/store";
import { editorFor, followRename, idsWithMissingFiles } from "./session";

/** The pipeline that a missing file was renamed to. Null when there is none, and undefined until that is known. */
export function useRenamed(id: string): PipelineInfo | null | undefined {
  const { items, error } = useJournal("pipeline", id);
  const last = items?.find(({ target, renamed_from }) => [target, renamed_from].includes(id));
  const renamed = usePipeline(last?.renamed_from === id ? last.target : undefined);
  return renamed ?? (items || error ? null : undefined);
}

type Props = { onFollowed: () => void };

export function FollowRenames({ onFollowed }: Props): ReactNode {
  const pipelines = useLive((state) => state.pipelines);
  return idsWithMissingFiles(pipelines).map((id) => <Follow key={id} id={id} onFollowed={onFollowed} />);
}

function Follow({ id, onFollowed }: Props & { id: string }): null {
  const renamed = useRenamed(id);
  useEffect(() => {
    const editor = renamed && editorFor(id);
    if (!editor) return;
    followRename(editor, renamed.id, renamed);
    onFollowed();
  }, [id, renamed, onFollowed]);
  return null;
}
