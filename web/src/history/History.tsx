// Every version of a skill, a pipeline or the directives that the server has seen, with its diff and a way back to it.

import type { ReactNode } from "react";
import { navigate } from "wouter/use-browser-location";
import { api } from "../api/client";
import type { JournalAction, JournalEntry, JournalKind, JournalSource } from "../api/types.gen";
import { type Pages, usePages } from "../state/usePages";
import { Button } from "../ui/Button";
import { Badge, Failure } from "../ui/basics";
import { Fold } from "../ui/Fold";
import { ago, dateAndTime } from "../ui/format";
import { Change } from "./Change";
import { pageOf } from "./undo";

const ACTIONS: Record<JournalAction, string> = {
  create: "Created",
  update: "Changed",
  rename: "Renamed",
  delete: "Deleted",
  install: "Installed",
  revert: "Reverted",
  restore: "Restored",
  enable: "Switched on",
  disable: "Switched off",
  relink: "Relinked",
};

const SOURCES: Record<JournalSource, string> = {
  api: "in the page or the API",
  cli: "in a terminal",
  agent: "by a model",
  mcp: "by an MCP client",
  outside: "on disk",
};

export function describeEntry({ action, source }: JournalEntry): string {
  return `${ACTIONS[action]} ${SOURCES[source]}`;
}

/** Newest first, and also from when the target had other names. With no target, every change. */
export function useJournal(kind?: JournalKind, target?: string, agent?: string): Pages<JournalEntry> {
  const filter = { kind, target, agent };
  return usePages(["journal", filter], async (before) => (await api.journal({ ...filter, before })).entries);
}

/** `agent` tells an agent's own skill from others with its id. */
type Props = { kind: JournalKind; id: string; agent?: string };

export function History({ kind, id, agent }: Props): ReactNode {
  const journal = useJournal(kind, id, agent);
  return (
    <>
      <Entries journal={journal} id={id} />
      {journal.items?.length === 0 && (
        <p className="muted">Each change to this file is kept here, wherever it is made.</p>
      )}
    </>
  );
}

/** With an `id`, the entries are all about that one, and the page follows it to another name. */
type EntriesProps = { journal: Pages<JournalEntry>; id?: string; unfolded?: number };

export function Entries({ journal: { items, error, showMore }, id, unfolded }: EntriesProps): ReactNode {
  function follow(made: JournalEntry): void {
    if (id !== undefined && made.target !== id) navigate(pageOf(made), { replace: true });
  }
  if (!error && !items?.length && !showMore) return null;
  return (
    <div className="stack">
      <Failure error={error} />
      {items?.map((entry) => (
        <Fold key={entry.id} open={entry.id === unfolded} summary={<Summary entry={entry} id={id} />}>
          <Change entry={entry} id={id} onChanged={follow} />
        </Fold>
      ))}
      {showMore && <Button onClick={showMore}>Show older</Button>}
    </div>
  );
}

function Summary({ entry, id }: { entry: JournalEntry; id?: string }): ReactNode {
  const { kind, target, renamed_from: earlier } = entry;
  const names = earlier === null ? target : `${earlier} → ${target}`;
  return (
    <>
      <span className="grow">
        {(target !== id || earlier !== null) && (
          <span className="row">
            <strong className="truncate">{names}</strong>
            {id === undefined && kind !== "directives" && <span className="small muted">{kind}</span>}
          </span>
        )}
        <span className="row">
          <span className="truncate">{describeEntry(entry)}</span>
        </span>
      </span>
      {entry.reverted_by !== null && <Badge>Undone</Badge>}
      <span className="small muted" title={dateAndTime(entry.at)}>
        {ago(entry.at)}
      </span>
    </>
  );
}
