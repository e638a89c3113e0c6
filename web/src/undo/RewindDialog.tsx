import type { ReactNode } from "react";
import { hasStatus } from "../api/client";
import { Button } from "../ui/Button";
import { Failure } from "../ui/basics";
import { Dialog } from "../ui/Dialog";
import { errorText } from "../ui/errors";
import { useTask } from "../ui/requests";
import { canUndo, counted, listed } from "./changes";
import { ChangeLabel, Lasting } from "./parts";
import { closeOffer, type Offer } from "./rewind";

const SHOWN = 5;

export default function RewindDialog({ record, send }: Offer): ReactNode {
  const task = useTask();
  // Several turns may have changed one path.
  const changes = listed(
    new Map(record.changes.filter(canUndo).map((change) => [change.path, change])).values(),
  );
  async function choose(rewind: boolean): Promise<void> {
    await send(rewind).catch((error: unknown) => {
      if (!hasStatus(error, 409) || error.code !== "changed") throw error;
      throw new Error(`${errorText(error)} The message was not sent. To send it, keep the files.`);
    });
    closeOffer();
  }
  return (
    <Dialog title="Rewind the files too?" onClose={closeOffer}>
      <p>
        What this message replaces changed {counted(changes)}. Rewinding undoes that first, so the new answer
        starts where the old one did.
      </p>
      <div className="changed-files">
        <ul>
          {changes.slice(0, SHOWN).map((change) => (
            <li key={change.path} className="change">
              <ChangeLabel change={change} />
            </li>
          ))}
        </ul>
        {changes.length > SHOWN && <p className="small muted">And {counted(changes.slice(SHOWN))} more.</p>}
      </div>
      <Lasting record={record} />
      <Failure error={task.error} />
      <div className="actions">
        <Button data-autofocus onClick={closeOffer}>
          Cancel
        </Button>
        <Button disabled={task.busy} onClick={() => task.run(() => choose(false))}>
          Keep the files
        </Button>
        <Button variant="primary" disabled={task.busy} onClick={() => task.run(() => choose(true))}>
          Rewind the files
        </Button>
      </div>
    </Dialog>
  );
}
