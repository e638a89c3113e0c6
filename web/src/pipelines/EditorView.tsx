import { ReactFlowProvider } from "@xyflow/react";
import { type ReactNode, useEffect } from "react";
import { api, hasStatus } from "../api/client";
import { useFileDrop } from "../files/attaching";
import { FileNames } from "../files/FileNames";
import { useLive } from "../state/store";
import { toastError } from "../ui/toasts";
import { Board } from "./board/Board";
import { useCamera } from "./board/view";
import { EditorContext, useEditor, useEditorState } from "./context";
import { FileBanner } from "./FileBanner";
import { Inspector } from "./inspector/Inspector";
import { handleKey, isBoard, onBoard } from "./keys";
import type { Editor } from "./model/editor";
import { same } from "./model/values";
import { Palette } from "./Palette";
import { Popups } from "./Popups";
import { useFollowedRuns } from "./runs/follow";
import { RunBar } from "./runs/RunBar";
import { focusMessage } from "./runs/start";
import { messageKey } from "./storage";
import { Toolbar } from "./Toolbar";

const CHECK_DELAY_MS = 150;

export function EditorView({ editor }: { editor: Editor }): ReactNode {
  return (
    <EditorContext value={editor}>
      <ReactFlowProvider>
        <Panes />
        <BackgroundEffects />
      </ReactFlowProvider>
    </EditorContext>
  );
}

function Panes(): ReactNode {
  const palette = useEditorState((state) => state.palette);
  const inspector = useEditorState((state) => state.inspector);
  return (
    <div className="editor">
      <Toolbar />
      <div className="editor-panes">
        {palette && <Palette />}
        <DropArea>
          <FileBanner />
          <Board />
          <RunBar />
        </DropArea>
        {inspector && (
          <ShownFileNames>
            <Inspector />
          </ShownFileNames>
        )}
      </div>
      <Popups />
    </div>
  );
}

/** A file that is dropped anywhere on the board joins the message in the run bar. */
function DropArea({ children }: { children: ReactNode }): ReactNode {
  const dropping = useFileDrop(messageKey(useEditor().id), focusMessage);
  return (
    <div className="editor-middle" {...dropping}>
      {children}
    </div>
  );
}

function ShownFileNames({ children }: { children: ReactNode }): ReactNode {
  const run = useEditorState((state) => state.run);
  return <FileNames runs={run === undefined ? [] : [run]}>{children}</FileNames>;
}

/** The editor's hooks that draw nothing. In a component of their own, they cause no render of the board. */
function BackgroundEffects(): null {
  useChecks();
  useKeys();
  useFollowedRuns();
  return null;
}

/** A saved pipeline comes with its report. A draft is checked when it changes, or the skills and tools do. */
function useChecks(): void {
  const editor = useEditor();
  const file = useEditorState(({ draft }) => draft.history.present);
  const skills = useLive((s) => s.defaultSkills);
  const tools = useLive((s) => s.tools);
  const pipelines = useLive((s) => s.pipelines);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the answer depends on the skills and tools too
  useEffect(() => {
    const saved = pipelines.get(editor.id);
    if (
      saved &&
      !saved.stale &&
      same(saved.file.stages, file.stages) &&
      saved.file.trigger === file.trigger
    ) {
      editor.setReport(saved);
      return;
    }
    if (file.stages.length === 0) {
      editor.setReport({ diagnostics: [], grants: {} });
      return;
    }
    let wanted = true;
    const timer = setTimeout(() => {
      api.checkPipeline(file).then(
        (report) => wanted && editor.setReport(report),
        // The page says by itself that the server is away, and its return brings another check.
        (error: unknown) => wanted && !hasStatus(error, 0) && toastError(error),
      );
    }, CHECK_DELAY_MS);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [editor, file, skills, tools, pipelines]);
}

function useKeys(): void {
  const editor = useEditor();
  const camera = useCamera();
  useEffect(() => {
    function onClipboard(event: ClipboardEvent): void {
      const allowed = event.type === "cut" ? isBoard : onBoard;
      if (!allowed(document.activeElement) || !event.clipboardData) return;
      if (event.type === "paste") {
        camera.focusBoard();
        editor.paste(event.clipboardData.getData("text/plain"));
        return;
      }
      const text = editor.copy();
      if (text === null || getSelection()?.isCollapsed === false) return;
      event.preventDefault();
      event.clipboardData.setData("text/plain", text);
      if (event.type === "cut") editor.remove();
    }
    const listening = new AbortController();
    const options = { signal: listening.signal };
    document.addEventListener("keydown", (event) => handleKey(event, editor, camera), options);
    for (const type of ["copy", "cut", "paste"] as const)
      document.addEventListener(type, onClipboard, options);
    return () => listening.abort();
  }, [editor, camera]);
}
