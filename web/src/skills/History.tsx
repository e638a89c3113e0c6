// Every version of a skill that the server has seen, with its diff and a way back to it.

import type { ReactNode } from "react";
import { api } from "../api/client";
import type { JournalAction, JournalEntry, JournalSide, JournalSource } from "../api/types.gen";
import { useEvents } from "../state/store";
import { Button } from "../ui/Button";
import { Failure } from "../ui/basics";
import { Code } from "../ui/Code";
import { Fold } from "../ui/Fold";
import { ago } from "../ui/format";
import { useLoaded, useTask } from "../ui/requests";
import { toast } from "../ui/toasts";
import { usePages } from "../ui/usePages";

const ACTIONS: Record<JournalAction, string> = {
  create: "Created",
  update: "Changed",
  rename: "Renamed",
  delete: "Deleted",
  install: "Installed",
  revert: "Reverted",
  restore: "Restored",
};

const SOURCES: Record<JournalSource, string> = {
  api: "in the page or the API",
  cli: "in a terminal",
  agent: "by a model",
  mcp: "by an MCP client",
  outside: "on disk",
};

export function History({ id }: { id: string }): ReactNode {
  const { items, error, reload, showMore } = usePages(
    id,
    async (before) => (await api.journal({ kind: "skill", target: id, before })).entries,
  );
  useEvents(({ type }) => (type === "journal.added" || type === "snapshot") && reload());
  return (
    <div className="stack">
      <Failure error={error} />
      {items?.map((entry) => (
        <Fold
          key={entry.id}
          summary={
            <>
              <span className="grow truncate">
                {ACTIONS[entry.action]} {SOURCES[entry.source]}
              </span>
              <span className="small muted">{ago(entry.at)}</span>
            </>
          }
        >
          <Change entry={entry} />
        </Fold>
      ))}
      {showMore && <Button onClick={showMore}>Show older</Button>}
      {items?.length === 0 && (
        <p className="muted">Each change to this file is kept here, wherever it is made.</p>
      )}
    </div>
  );
}

function Change({ entry }: { entry: JournalEntry }): ReactNode {
  const { value: detail, error } = useLoaded(String(entry.id), () => api.journalEntry(entry.id));
  const task = useTask();
  const restore = (version: JournalSide): Promise<void> =>
    task.run(() => api.restore(entry.id, { version }).then(() => toast("That version is back.")));
  return (
    <>
      {detail?.diff && <Code text={detail.diff} language="diff" />}
      {entry.note && <p className="small muted">{entry.note}</p>}
      <div className="wrap">
        {(["before", "after"] as const).map(
          (version) =>
            typeof detail?.[version] === "string" && (
              <Button key={version} compact disabled={task.busy} onClick={() => restore(version)}>
                Restore the version {version}
              </Button>
            ),
        )}
      </div>
      <Failure error={task.error ?? error} />
    </>
  );
}
