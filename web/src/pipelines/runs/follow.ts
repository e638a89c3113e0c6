import { useEffect, useRef } from "react";
import { useSearchParams } from "wouter";
import { api } from "../../api/client";
import { isActive } from "../../state/run";
import { useConnection, useEvents, useKeptRun, useLive } from "../../state/store";
import { toastError } from "../../ui/toasts";
import { useEditor, useEditorState } from "../context";

/** Shows the run that the address names or else the newest, and then each new one unless an active one is shown. */
export function useFollowedRuns(): void {
  const editor = useEditor();
  const linked = useSearchParams()[0].get("run");
  useKeptRun(useEditorState((state) => state.run));

  useEffect(() => {
    if (linked) editor.set({ run: linked, tab: "run" });
  }, [editor, linked]);

  // A board that was opened while the server was away asks when it is back.
  const live = useConnection((connection) => connection === "live");
  const answered = useRef(false);
  useEffect(() => {
    if (linked || !live || answered.current) return;
    const before = editor.state.run;
    api.runs({ pipeline: editor.id, limit: 1 }).then(({ runs: [newest] }) => {
      answered.current = true;
      if (newest && editor.state.run === before) editor.set({ run: newest.id });
    }, toastError);
  }, [editor, linked, live]);

  useEvents((event) => {
    const { runs } = useLive.getState();
    const shown = runs.get(editor.state.run ?? "");
    if (event.type === "approval.requested" && event.run === shown?.id) editor.set({ inspector: true });
    if (event.type !== "run.started" && event.type !== "run.routed" && event.type !== "run.resumed") return;
    if (runs.get(event.run)?.pipeline === editor.id && !(shown && isActive(shown)))
      editor.set({ run: event.run });
  });
}
