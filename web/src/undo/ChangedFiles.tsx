import { FileDiff } from "lucide-react";
import { memo, type ReactNode, useMemo, useState } from "react";
import { DownloadButton } from "../files/FileButton";
import type { RunView } from "../state/run";
import { Button } from "../ui/Button";
import { Failure } from "../ui/basics";
import { ChangesDialog } from "./ChangesDialog";
import { counted, listed } from "./changes";
import { ChangeLabel, Lasting, UndoAll, Undone } from "./parts";
import { useUndo } from "./useUndo";

const SHOWN = 5;

type Props = { run: string; changes: RunView["changes"]; active: boolean };

/** The first of a run's files, as they arrive. The rest are in the dialog. */
export default memo(function ChangedFiles({ run, changes, active }: Props): ReactNode {
  const [open, setOpen] = useState(false);
  const undoing = useUndo(run, open || !active);
  const { record, failure } = undoing;
  const all = useMemo(() => listed(changes.values()), [changes]);
  const undone = new Set(record?.changes.flatMap((change) => (change.undone ? change.path : [])));
  const partly = undone.size < (record?.changes.length ?? 0);
  if (all.length === 0) return null;
  return (
    <section className="changed-files" aria-label="Files">
      <header className="row">
        <h3 className="grow truncate">{counted(all)}</h3>
        <Button variant="ghost" compact icon={FileDiff} onClick={() => setOpen(true)}>
          Changes
        </Button>
        {!active && <UndoAll {...undoing}>Undo</UndoAll>}
      </header>
      <ul>
        {all.slice(0, SHOWN).map((change) => (
          <li key={change.path} className="change" data-undone={undone.has(change.path)}>
            <ChangeLabel change={change} />
            {partly && undone.has(change.path) && <Undone />}
            {change.file && <DownloadButton file={change.file} />}
          </li>
        ))}
      </ul>
      {all.length > SHOWN && (
        <Button variant="ghost" compact onClick={() => setOpen(true)}>
          Show all {all.length.toLocaleString("en")}
        </Button>
      )}
      {!active && <Lasting record={record} />}
      {!open && <Failure error={failure?.text} />}
      {open && <ChangesDialog run={run} active={active} undoing={undoing} onClose={() => setOpen(false)} />}
    </section>
  );
});
