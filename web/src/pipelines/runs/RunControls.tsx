import { RotateCw, Square } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../../api/client";
import { isActive, type RunView } from "../../state/run";
import { useLive } from "../../state/store";
import { Button } from "../../ui/Button";
import { useTask } from "../../ui/requests";
import { toastError } from "../../ui/toasts";
import { useEditor, useEditorState } from "../context";
import { save } from "../session";

/** Cancels an active run, and resumes one that did not finish. */
export function RunControls({ run }: { run: RunView }): ReactNode {
  const editor = useEditor();
  const task = useTask();
  const [wanted, setWanted] = useState(true);
  const dirty = useEditorState((state) => state.dirty);
  const files = {
    skill: useLive((state) => state.defaultSkills),
    pipeline: useLive((state) => state.pipelines),
  };
  const corrected = run.versions.filter(
    ({ kind, id, hash }) =>
      (files[kind].get(id)?.hash ?? hash) !== hash || (dirty && kind === "pipeline" && id === editor.id),
  );
  // A run that failed before it noted its files can only go on with today's.
  const latest = run.versions.length === 0 || (wanted && corrected.length > 0);
  const send = (request: () => Promise<unknown>) => (): void =>
    void task.run(() => request().catch(toastError));
  async function resume(): Promise<void> {
    if (!latest || (await save(editor))) await api.resumeRun(run.id, { latest });
  }
  if (isActive(run)) {
    return (
      <Button compact icon={Square} disabled={task.busy} onClick={send(() => api.cancelRun(run.id))}>
        Cancel
      </Button>
    );
  }
  if (run.status === "done") return null;
  return (
    <>
      {corrected.length > 0 && (
        <label
          className="row small"
          title={`Changed since the run began: ${corrected.map(({ id }) => id).join(", ")}`}
        >
          <input type="checkbox" checked={wanted} onChange={(event) => setWanted(event.target.checked)} />
          Use the corrected files
        </label>
      )}
      <Button compact icon={RotateCw} disabled={task.busy} onClick={send(resume)}>
        Resume
      </Button>
    </>
  );
}
