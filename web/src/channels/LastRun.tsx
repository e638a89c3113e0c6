import type { ReactNode } from "react";
import { Link } from "wouter";
import { path } from "../api/client";
import type { Run } from "../api/types.gen";
import { ago } from "../ui/format";
import { STATUSES, StatusIcon } from "../ui/status";

/** The events after which a list of schedules or webhooks may be out of date. */
export const LIST_EVENTS = [
  "schedules.changed",
  "pipeline.changed",
  "pipeline.removed",
  "snapshot",
  "run.started",
  "run.waiting",
  "run.resumed",
  "run.finished",
];
export const QUIET_MS = 50;

export function LastRun({ run }: { run: Run }): ReactNode {
  const result = run.error ?? run.output;
  return (
    <Link href={path`/runs/${run.id}`} className="row last-run">
      <StatusIcon status={run.status} />
      <span className="truncate">
        {STATUSES[run.status].label}, {ago(run.updated_at)}
        {result && `: ${result.slice(0, 200)}`}
      </span>
    </Link>
  );
}
