import { type ReactNode, useState } from "react";
import { Failure, Spinner } from "../ui/basics";
import { Confirm } from "../ui/Confirm";
import { canRelink, DependentList, type Subject, useDependents } from "./Dependents";
import { Successor } from "./Successor";
import { offerUndo } from "./undo";

type Props = {
  subject: Subject;
  name: string;
  /** `relink` is the one that its dependents are to use instead. */
  onDelete: (relink: string | undefined) => Promise<unknown>;
  onClose: () => void;
  /** Says what is removed. */
  children: ReactNode;
};

/** Asks before a skill or a pipeline is deleted, with what uses it, and offers an Undo afterwards. */
export function DeleteDialog({ subject, name, onDelete, onClose, children }: Props): ReactNode {
  const { value: dependents, error } = useDependents(subject);
  const [successor, setSuccessor] = useState("");
  const waiting = dependents === undefined && error === undefined;

  async function remove(): Promise<void> {
    await onDelete(successor || undefined);
    await offerUndo(`Deleted ${name}.`, subject.kind, subject.id);
  }

  const details = (
    <>
      {waiting && <Spinner />}
      <Failure error={error && `What uses it is not known. ${error}`} />
      <DependentList dependents={dependents} />
      {canRelink(dependents) && <Successor subject={subject} value={successor} onChange={setSuccessor} />}
    </>
  );
  return (
    <Confirm
      title={`Delete ${name}?`}
      action="Delete"
      details={details}
      disabled={waiting}
      onConfirm={remove}
      onClose={onClose}
    >
      {children}
    </Confirm>
  );
}
