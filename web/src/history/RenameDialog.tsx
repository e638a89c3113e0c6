import { type ReactNode, useState } from "react";
import { Failure } from "../ui/basics";
import { Rename } from "../ui/Rename";
import { canRelink, DependentList, type Subject, useDependents } from "./Dependents";
import { offerUndo } from "./undo";

type Props = {
  subject: Subject;
  name: string;
  /** Gives the new id. With `relink`, its dependents are to follow. */
  onRename: (name: string, relink: boolean) => Promise<string>;
  onClose: () => void;
};

/** Renames a skill or a pipeline along with what uses it, and offers an Undo afterwards. */
export function RenameDialog({ subject, name, onRename, onClose }: Props): ReactNode {
  const { value: dependents, error } = useDependents(subject);
  const [relink, setRelink] = useState(true);

  async function rename(typed: string): Promise<void> {
    if (typed.trim() === name) return;
    const id = await onRename(typed, relink && error === undefined);
    await offerUndo(`Renamed ${name} to ${typed.trim()}.`, subject.kind, id);
  }

  return (
    <Rename title={`Rename ${name}`} label="Name" initial={name} onRename={rename} onClose={onClose}>
      <Failure error={error && `What uses it is not known, and will not be updated. ${error}`} />
      <DependentList dependents={dependents} />
      {canRelink(dependents) && (
        <label className="row">
          <input type="checkbox" checked={relink} onChange={(event) => setRelink(event.target.checked)} />
          Update them to the new name
        </label>
      )}
    </Rename>
  );
}
