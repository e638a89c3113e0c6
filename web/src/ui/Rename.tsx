import type { ReactNode } from "react";
import { useDraft } from "../state/drafts";
import { Button } from "./Button";
import { Failure, Field } from "./basics";
import { Dialog } from "./Dialog";
import { submitting, useTask } from "./requests";

type Props = {
  title: string;
  label: string;
  initial: string;
  onRename: (name: string) => Promise<unknown>;
  onClose: () => void;
  /** Shown below the field. */
  children?: ReactNode;
};

export function Rename({ title, label, initial, onRename, onClose, children }: Props): ReactNode {
  const [name = initial, setName] = useDraft<string>(`rename.${title}.${initial}`);
  const task = useTask();
  function close(): void {
    setName(undefined);
    onClose();
  }
  return (
    <Dialog title={title} onClose={close}>
      <form className="stack" onSubmit={submitting(() => task.run(() => onRename(name).then(close)))}>
        <Field label={label}>
          <input className="input" required value={name} onChange={(event) => setName(event.target.value)} />
        </Field>
        {children}
        <Failure error={task.error} />
        <div className="actions">
          <Button variant="primary" type="submit" disabled={task.busy}>
            Rename
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
