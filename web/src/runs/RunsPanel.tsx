import { type ReactNode, useState } from "react";
import type { RunFilter } from "../api/client";
import type { RunStatus } from "../api/types.gen";
import { useLive } from "../state/store";
import { Panel } from "../ui/Panel";
import { STATUSES } from "../ui/status";
import { RunList } from "./RunList";

const RUN_STATUSES: RunStatus[] = ["running", "waiting", "done", "failed", "cancelled", "interrupted"];

export default function RunsPanel(): ReactNode {
  const [filter, setFilter] = useState<RunFilter>({});
  const pipelines = useLive((state) => state.pipelines);
  const bind = (
    name: "q" | "status" | "pipeline",
  ): { className: string; value: string; onChange: (event: { target: { value: string } }) => void } => ({
    className: "input",
    value: filter[name] ?? "",
    onChange: (event) => setFilter({ ...filter, [name]: event.target.value }),
  });
  return (
    <Panel title="Runs">
      <div className="stack">
        <input aria-label="Search runs" placeholder="Search runs" {...bind("q")} />
        <div className="row">
          <select aria-label="Status" {...bind("status")}>
            <option value="">Any status</option>
            {RUN_STATUSES.map((status) => (
              <option key={status} value={status}>
                {STATUSES[status].label}
              </option>
            ))}
          </select>
          <select aria-label="Pipeline" {...bind("pipeline")}>
            <option value="">Any pipeline</option>
            {[...pipelines.keys()].map((id) => (
              <option key={id}>{id}</option>
            ))}
          </select>
        </div>
      </div>
      <RunList filter={filter} />
    </Panel>
  );
}
