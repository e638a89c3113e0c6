import type { ReactNode } from "react";
import { Link } from "wouter";
import { path } from "../api/client";
import type { Run } from "../api/types.gen";
import { ago } from "../ui/format";
import { STATUSES, StatusIcon } from "../ui/status";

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
