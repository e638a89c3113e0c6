// Runs one or two versions of a skill on a message, without saving them and outside the open conversation.

import { Play, Square } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useShallow } from "zustand/react/shallow";
import { api } from "../api/client";
import type { Draft } from "../api/types.gen";
import { ApprovalCard } from "../approvals/ApprovalCard";
import { Notices } from "../chat/Notices";
import { Step } from "../chat/Step";
import { RunFiles } from "../files/lists";
import { useDraft } from "../state/drafts";
import { isActive, shownSteps } from "../state/run";
import { useLive, useRun } from "../state/store";
import { Button } from "../ui/Button";
import { Failure } from "../ui/basics";
import { duration, tokens } from "../ui/format";
import { submitting, useTask } from "../ui/requests";

type Version = { label: string; skill?: string; draft: Draft };

export function Trial({ versions }: { versions: Version[] }): ReactNode {
  const [message = "", setMessage] = useDraft<string>(`trial.${versions[0]?.skill ?? ""}`);
  const [tried, setTried] = useState<{ label: string; id: string }[]>([]);
  const active = useLive(
    useShallow(({ runs }) =>
      tried
        .flatMap(({ id }) => runs.get(id) ?? [])
        .filter(isActive)
        .map(({ id }) => id),
    ),
  );
  const task = useTask();
  const both = versions.length > 1;

  async function start(): Promise<void> {
    const { agent } = useLive.getState();
    setTried([]);
    for (const { label, ...version } of versions) {
      const { id } = await api.startRun({ message, agent, ...version });
      setTried((before) => [...before, { label, id }]);
    }
  }

  const toggle = (): Promise<unknown> =>
    active.length > 0 ? Promise.all(active.map(api.cancelRun)) : start();
  return (
    <div className="stack trial">
      <form className="row" onSubmit={submitting(() => task.run(toggle))}>
        <input
          className="input"
          required
          aria-label="A message to try"
          placeholder={both ? "Try both on a message" : "Try it on a message, without saving"}
          value={message}
          onChange={(event) => setMessage(event.target.value || undefined)}
        />
        <Button type="submit" icon={active.length > 0 ? Square : Play}>
          {active.length > 0 ? "Stop" : both ? "Try both" : "Try"}
        </Button>
      </form>
      <Failure error={task.error} />
      <div className="side-by-side">
        {tried.map(({ label, id }) => (
          <Outcome key={id} id={id} label={label} labelled={both} />
        ))}
      </div>
    </div>
  );
}

/** The answer comes below the editor, which may fill the dialog. */
function bringIntoView(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest" });
}

function Outcome({ id, label, labelled }: { id: string; label: string; labelled: boolean }): ReactNode {
  const run = useRun(id);
  if (!run) return null;
  return (
    <section ref={bringIntoView} className="stack outcome" aria-label={`Answer of ${label}`}>
      {labelled && <h3 className="section-title truncate">{label}</h3>}
      {shownSteps(run).map(
        (step) => step.parent === null && <Step key={step.id} run={run} step={step} folded={false} />,
      )}
      {run.approvals.map((approval) => (
        <ApprovalCard key={approval.id} approval={approval} />
      ))}
      <Notices steps={run.steps.values()} />
      <RunFiles run={run} />
      <Failure error={run.error} />
      {run.endedAt !== null && (
        <p className="small muted">
          {duration(run.endedAt - run.startedAt)}, {tokens(run.usage)}
        </p>
      )}
    </section>
  );
}
