import { Activity } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { api, path, type RunFilter } from "../api/client";
import { messageLabel } from "../state/run";
import { usePages } from "../state/usePages";
import { Button } from "../ui/Button";
import { Empty, Failure } from "../ui/basics";
import { ago, tokens } from "../ui/format";
import { StatusIcon } from "../ui/status";

export function RunList({ filter }: { filter: RunFilter }): ReactNode {
  const { items, error, showMore } = usePages(
    ["runs", filter],
    async (before) => (await api.runs({ ...filter, before })).runs,
  );
  if (items?.length === 0) {
    return (
      <Empty icon={Activity} title="No runs">
        <p>Every message is a run, with its steps, its calls and its exact prompts.</p>
      </Empty>
    );
  }
  return (
    <div className="stack">
      <Failure error={error} />
      <div className="rows">
        {items?.map((run) => (
          <Link key={run.id} href={path`/runs/${run.id}`}>
            <StatusIcon status={run.status} />
            <div className="grow">
              <p className="truncate">{messageLabel(run)}</p>
              <p className="small muted truncate">
                {[ago(run.created_at), run.pipeline, run.channel, tokens(run.usage)]
                  .filter(Boolean)
                  .join(" · ")}
              </p>
            </div>
          </Link>
        ))}
      </div>
      {showMore && <Button onClick={showMore}>Show older</Button>}
    </div>
  );
}
