import type { ReactNode } from "react";
import { useDraft } from "../state/drafts";
import { Button } from "../ui/Button";
import { Field } from "../ui/basics";
import { Dialog } from "../ui/Dialog";
import { submitting } from "../ui/requests";
import { idFor } from "./model/stage";
import { pipelineIds } from "./session";

type Props = {
  title: string;
  action: string;
  initial?: string;
  /** An id that is not in the way, because it is this pipeline's. */
  own?: string;
  onName: (id: string, name: string) => void;
  onClose: () => void;
  children?: ReactNode;
};

/** Asks for the name of a pipeline that has no file yet, and shows the id that it gives. */
export function NameDialog({
  title,
  action,
  initial = "",
  own,
  onName,
  onClose,
  children,
}: Props): ReactNode {
  const [name = initial, setName] = useDraft<string>(`pipeline-name.${title}`);
  const id = idFor(name);
  const problem =
    id === "" && name.trim() !== ""
      ? "A name needs a letter or a digit."
      : id !== own && pipelineIds().includes(id)
        ? `There is a pipeline called ${id} already.`
        : null;
  const hint = id ? `It is saved as pipelines/${id}.yaml.` : "The name also gives the file its name.";
  function close(): void {
    setName(undefined);
    onClose();
  }
  function submit(): void {
    close();
    onName(id, name.trim());
  }
  return (
    <Dialog title={title} onClose={close}>
      <form className="stack" onSubmit={submitting(submit)}>
        <Field label="Name" hint={problem ?? hint}>
          <input
            className="input"
            placeholder="Ship a feature"
            value={name}
            aria-invalid={problem !== null}
            onChange={(event) => setName(event.target.value)}
          />
        </Field>
        {children}
        <div className="actions">
          <Button type="submit" variant="primary" disabled={id === "" || problem !== null}>
            {action}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
