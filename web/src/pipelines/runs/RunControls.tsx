import { RotateCw, Square } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../../api/client";
import { isActive, type RunView } from "../../state/run";
import { useLive } from "../../state/store";
import { Button } from "../../ui/Button";
import { useTask } from "../../ui/requests";
import { toastError } from "../../ui/toasts";

/** Cancels an active run, and resumes one that did not finish. */
export function RunControls({ run }: { run: RunView }): ReactNode {
  const task = useTask();
  const [latest, setLatest] = useState(true);
  const skills = useLive((state) => state.skills);
  const edited = run.versions.filter(
    ({ kind, id, hash }) => kind === "skill" && (skills.get(id)?.hash ?? hash) !== hash,
  );
  const send = (request: () => Promise<unknown>) => (): void =>
    void task.run(() => request().catch(toastError));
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
      {edited.length > 0 && (
        <label
          className="row small"
          title={`Changed since the run began: ${edited.map(({ id }) => id).join(", ")}`}
        >
          <input type="checkbox" checked={latest} onChange={(event) => setLatest(event.target.checked)} />
          Use the corrected skills
        </label>
      )}
      <Button
        compact
        icon={RotateCw}
        disabled={task.busy}
        onClick={send(() => api.resumeRun(run.id, { latest: latest && edited.length > 0 }))}
      >
        Resume
      </Button>
    </>
  );
}
