// Runs unsaved text on one message, outside every conversation.

import { Play, Square } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../api/client";
import type { RunRequest } from "../api/types.gen";
import { ApprovalCard } from "../approvals/ApprovalCard";
import { Step } from "../chat/Step";
import { isActive, shownSteps } from "../state/run";
import { useRun } from "../state/store";
import { Button } from "../ui/Button";
import { Failure } from "../ui/basics";
import { submitting, useTask } from "../ui/requests";

export function Trial({ request }: { request: () => Pick<RunRequest, "draft" | "skill"> }): ReactNode {
  const [message, setMessage] = useState("");
  const [id, setId] = useState<string>();
  const run = useRun(id);
  const task = useTask();
  const running = run !== undefined && isActive(run);
  const toggle = async (): Promise<unknown> =>
    running ? api.cancelRun(run.id) : setId((await api.startRun({ message, ...request() })).id);
  return (
    <>
      <form className="row" onSubmit={submitting(() => task.run(toggle))}>
        <input
          className="input"
          required
          aria-label="A message to try"
          placeholder="Try it on a message, without saving"
          value={message}
          onChange={(event) => setMessage(event.target.value)}
        />
        <Button type="submit" icon={running ? Square : Play} disabled={task.busy}>
          {running ? "Stop" : "Try"}
        </Button>
      </form>
      <Failure error={task.error ?? run?.error} />
      {run &&
        shownSteps(run).map(
          (step) => step.parent === null && <Step key={step.id} run={run} step={step} folded={false} />,
        )}
      {run?.approvals.map((approval) => (
        <ApprovalCard key={approval.id} approval={approval} />
      ))}
    </>
  );
}
