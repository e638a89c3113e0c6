// The run that installs a skill's packages.

import "./needs.css";
import { Square } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { Link } from "wouter";
import { api, path, type SkillRef } from "../api/client";
import { ApprovalCard } from "../approvals/ApprovalCard";
import { Call } from "../chat/Call";
import { DEFAULT_AGENT, type State } from "../state/reducer";
import { isActive, type RunView } from "../state/run";
import { Button } from "../ui/Button";
import { Failure } from "../ui/basics";
import { StatusBadge } from "../ui/status";
import { toastError } from "../ui/toasts";

/** The latest one that the page knows, wherever it was started. */
export function setupRunOf({ runs }: State, { id, agent = DEFAULT_AGENT }: SkillRef): RunView | undefined {
  const own = [...runs.values()].filter(
    (run) =>
      run.message === `Set up ${id}` &&
      run.agent === agent &&
      (run.steps.has("$pip") || run.steps.has("$npm")),
  );
  return own.toSorted((a, b) => a.startedAt - b.startedAt).at(-1);
}

export function SetupRun({ run }: { run: RunView }): ReactNode {
  const section = useRef<HTMLElement>(null);
  const question = run.approvals[0]?.id;
  // A long list of needs can push it out of the panel.
  useEffect(() => {
    if (question) section.current?.scrollIntoView({ block: "nearest" });
  }, [question]);
  return (
    <section ref={section} className="stack setup-run" aria-label="Setting up">
      <div className="row">
        <span role="status">
          <StatusBadge status={run.status} />
        </span>
        <Link href={path`/runs/${run.id}`} className="grow truncate small">
          {run.message}
        </Link>
        {isActive(run) && (
          <Button compact icon={Square} onClick={() => api.cancelRun(run.id).catch(toastError)}>
            Stop
          </Button>
        )}
      </div>
      {[...run.steps.values()].map(({ id, calls: [call] }) => call && <Call key={id} call={call} />)}
      {run.approvals.map((approval) => (
        <ApprovalCard key={approval.id} approval={approval} />
      ))}
      {run.output && <p className="verbatim">{run.output}</p>}
      <Failure error={run.error} />
    </section>
  );
}
