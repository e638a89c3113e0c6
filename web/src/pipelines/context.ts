// How components reach the open editor and the run that it shows.

import { createContext, use, useMemo } from "react";
import { useStore } from "zustand";
import { useShallow } from "zustand/react/shallow";
import type { RunView } from "../state/run";
import { useLive } from "../state/store";
import type { Editor, EditorState } from "./model/editor";
import { type Progress, progressOf, stepsOf } from "./model/progress";

export const EditorContext = createContext<Editor | null>(null);

export function useEditor(): Editor {
  const editor = use(EditorContext);
  if (!editor) throw new Error("No pipeline is open.");
  return editor;
}

export function useEditorState<T>(select: (state: EditorState) => T): T {
  return useStore(useEditor().store, select);
}

export function useShownRun<T>(select: (run: RunView | undefined) => T): T {
  const id = useEditorState((state) => state.run);
  return useLive((state) => select(id === undefined ? undefined : state.runs.get(id)));
}

/** Renders again only when this stage's own steps change. */
export function useProgress(stage: string): Progress | undefined {
  const steps = useShownRun(useShallow((run: RunView | undefined) => stepsOf(run, stage)));
  return useMemo(() => progressOf(steps, stage), [steps, stage]);
}
