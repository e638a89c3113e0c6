// One entry of the journal: its diff, and buttons to undo it or restore a version.

import { Undo2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { api, hasStatus, path } from "../api/client";
import type { JournalEntry, JournalSide } from "../api/types.gen";
import { useResource } from "../state/cache";
import { useLive } from "../state/store";
import { Button } from "../ui/Button";
import { Failure, Notice } from "../ui/basics";
import { Code } from "../ui/Code";
import { useArmed } from "../ui/once";
import { useTask } from "../ui/requests";
import { toast } from "../ui/toasts";
import { pageOf } from "./undo";

type Props = {
  entry: JournalEntry;
  /** The id that its skill has now, if that is known. */
  id?: string;
  /** Gets the entry that an undo or a restore has made. */
  onChanged?: (made: JournalEntry) => void;
};

export function Change({ entry, id, onChanged }: Props): ReactNode {
  const { value: detail, error } = useResource("journalEntry", entry.id);
  const task = useTask();
  const [outdated, setOutdated] = useState(false);
  const now = id ?? entry.target;
  const exists = useLive((state) => (entry.kind === "skill" ? state.skills : state.pipelines).has(now));
  const open = entry.reverted_by === null;

  async function restore(version: JournalSide): Promise<void> {
    onChanged?.(await api.restore(entry.id, { version }));
    toast("That version is back.");
  }

  async function revert(force: boolean): Promise<void> {
    try {
      const made = await api.revert(entry.id, { force });
      toast("The change is undone.");
      onChanged?.(made);
    } catch (refusal) {
      if (!hasStatus(refusal, 409) || refusal.code !== "changed") throw refusal;
      setOutdated(true);
    }
  }

  const hasBoth = typeof detail?.before === "string" && typeof detail.after === "string";
  return (
    <>
      {detail?.diff && <Code text={detail.diff} language="diff" />}
      {entry.relinked.map((relinked) => (
        <p key={relinked} className="small verbatim">
          It updated {relinked}.
        </p>
      ))}
      {entry.note && <p className="small muted">{entry.note}</p>}
      <div className="wrap">
        {open && (
          <Button compact icon={Undo2} onClick={() => task.run(() => revert(false))}>
            Undo
          </Button>
        )}
        {(["before", "after"] as const).map(
          (version) =>
            typeof detail?.[version] === "string" && (
              <Button
                key={version}
                compact
                title={`Bring back the version from ${version} this change`}
                onClick={() => task.run(() => restore(version))}
              >
                Restore {version}
              </Button>
            ),
        )}
        {entry.kind === "skill" && exists && hasBoth && (
          <Link
            href={path`/skills/${now}/compare?left=${`${entry.id}.before`}&right=${`${entry.id}.after`}`}
            className="button compact"
          >
            Compare
          </Link>
        )}
        {id === undefined && (exists || entry.kind === "directives") && (
          <Link href={pageOf(entry)} className="button ghost compact">
            Open
          </Link>
        )}
        {entry.run && (
          <Link href={path`/runs/${entry.run}`} className="button ghost compact">
            Show the run
          </Link>
        )}
      </div>
      {open && outdated && <UndoAnyway entry={entry.id} onUndo={() => task.run(() => revert(true))} />}
      <Failure error={task.error ?? error} />
    </>
  );
}

/** Shows what undoing an entry would do to the edits that came after it. */
function UndoAnyway({ entry, onUndo }: { entry: number; onUndo: () => void }): ReactNode {
  const { value: preview, error } = useResource("previewRevert", entry);
  const armed = useArmed(preview?.diff);
  if (!preview) return <Failure error={error} />;
  return (
    <section className="stack" aria-label="What undoing it would do">
      <Notice tone="warn">
        There were other changes since. Undoing this one now removes the lines marked −, and adds those marked
        +. What it removes is kept in the history.
      </Notice>
      <Code text={preview.diff || "No file would change."} language="diff" />
      <div className="wrap">
        <Button
          compact
          icon={Undo2}
          variant="danger"
          aria-disabled={!armed}
          onClick={() => armed && onUndo()}
        >
          Undo anyway
        </Button>
      </div>
    </section>
  );
}
