// Every version of a skill, a pipeline or the directives that the server has seen, with its diff and a way back to it.

import { Undo2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { api, hasStatus, path } from "../api/client";
import type { JournalAction, JournalEntry, JournalKind, JournalSide, JournalSource } from "../api/types.gen";
import { useEvents } from "../state/store";
import { Button } from "../ui/Button";
import { Badge, Failure } from "../ui/basics";
import { Code } from "../ui/Code";
import { Fold } from "../ui/Fold";
import { ago, dateAndTime } from "../ui/format";
import { useLoaded, useTask } from "../ui/requests";
import { toast } from "../ui/toasts";
import { type Pages, usePages } from "../ui/usePages";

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

/** Newest first. */
export function useJournal(kind: JournalKind, target: string): Pages<JournalEntry> {
  const pages = usePages(target, async (before) => (await api.journal({ kind, target, before })).entries);
  useEvents(({ type }) => (type === "journal.added" || type === "snapshot") && pages.reload());
  return pages;
}

/** `folder` tells an agent's own skill from others with its id. */
type Props = { kind: JournalKind; id: string; folder?: string };

export function History({ kind, id, folder = "" }: Props): ReactNode {
  const { items: all, error, showMore } = useJournal(kind, id);
  const items = all?.filter((entry) => entry.path.startsWith(folder));
  return (
    <div className="stack">
      <Failure error={error} />
      {items?.map((entry) => (
        <Fold
          key={entry.id}
          summary={
            <>
              <span className="grow truncate">{describeEntry(entry)}</span>
              {entry.reverted_by !== null && <Badge>Undone</Badge>}
              <span className="small muted" title={dateAndTime(entry.at)}>
                {ago(entry.at)}
              </span>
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
  const [outdated, setOutdated] = useState(false);
  const revert = (): Promise<void> =>
    task.run(async () => {
      const { target } = await api.revert(entry.id, { force: outdated }).catch((refusal: unknown) => {
        setOutdated(hasStatus(refusal, 409) && refusal.code === "changed");
        throw refusal;
      });
      toast("The change is undone.");
      if (entry.kind === "skill" && target !== entry.target)
        navigate(path`/skills/${target}`, { replace: true });
    });
  return (
    <>
      {detail?.diff && <Code text={detail.diff} language="diff" />}
      {entry.note && <p className="small muted">{entry.note}</p>}
      <div className="wrap">
        {entry.reverted_by === null && (
          <Button
            compact
            icon={Undo2}
            variant={outdated ? "danger" : "plain"}
            disabled={task.busy}
            onClick={revert}
          >
            {outdated ? "Undo anyway" : "Undo"}
          </Button>
        )}
        {(["before", "after"] as const).map(
          (version) =>
            typeof detail?.[version] === "string" && (
              <Button
                key={version}
                compact
                disabled={task.busy}
                title={`Bring back the version from ${version} this change`}
                onClick={() => restore(version)}
              >
                Restore {version}
              </Button>
            ),
        )}
        {entry.kind === "skill" && typeof detail?.before === "string" && typeof detail.after === "string" && (
          <Link
            href={path`/skills/${entry.target}/compare?left=${`${entry.id}.before`}&right=${`${entry.id}.after`}`}
            className="button compact"
          >
            Compare
          </Link>
        )}
        {entry.run && (
          <Link href={path`/runs/${entry.run}`} className="button ghost compact">
            Show the run
          </Link>
        )}
      </div>
      <Failure error={task.error ?? error} />
    </>
  );
}
