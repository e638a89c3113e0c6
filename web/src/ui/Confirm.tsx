import type { ReactNode } from "react";
import { Button } from "./Button";
import { Failure } from "./basics";
import { Dialog } from "./Dialog";
import { useTask } from "./requests";

type Props = {
  title: string;
  action: string;
  /** Shown between the question and the buttons. */
  details?: ReactNode;
  disabled?: boolean;
  onConfirm: () => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
};

/** Asks before something that cannot be taken back. */
export function Confirm({
  title,
  action,
  details,
  disabled,
  onConfirm,
  onClose,
  children,
}: Props): ReactNode {
  const task = useTask();
  return (
    <Dialog title={title} onClose={onClose}>
      <p className="verbatim">{children}</p>
      {details}
      <Failure error={task.error} />
      <div className="actions">
        <Button data-autofocus onClick={onClose}>
          Cancel
        </Button>
        <Button
          variant="danger"
          disabled={disabled || task.busy}
          onClick={() => task.run(() => onConfirm().then(onClose))}
        >
          {action}
        </Button>
      </div>
    </Dialog>
  );
}
