// One turn of a conversation: the message, its steps and approvals, and the answer.

import { CircleQuestionMark, ListTree, Pencil, Play, RotateCcw, Workflow } from "lucide-react";
import { memo, type ReactNode, useState } from "react";
import { Link } from "wouter";
import { useShallow } from "zustand/react/shallow";
import { api, path } from "../api/client";
import { ApprovalCard } from "../approvals/ApprovalCard";
import { FileNames } from "../files/FileNames";
import { RunFiles } from "../files/lists";
import { isActive, type RunView, shownSteps } from "../state/run";
import { hitToolLimit } from "../state/step";
import { useLive, useRun } from "../state/store";
import { totalTokens } from "../state/usage";
import { Button, IconButton } from "../ui/Button";
import { Failure, Notice, Spinner } from "../ui/basics";
import { CopyButton } from "../ui/Code";
import { duration, tokens } from "../ui/format";
import { KindIcon } from "../ui/kinds";
import { Result } from "../ui/Result";
import { useTask } from "../ui/requests";
import { StatusBadge, whyCut } from "../ui/status";
import { offerRewind } from "../undo/rewind";
import { Asides, Bubble } from "./Asides";
import { beginEdit } from "./draft";
import { Notices } from "./Notices";
import { Step } from "./Step";
import { send, wholeMessage } from "./session";
import { Why } from "./Why";

export default function Turns({ ids }: { ids: readonly string[] }): ReactNode {
  // A message that has joined a turn shows inside it.
  const shown = useLive(
    useShallow(({ runs }) => ids.filter((id) => !ids.includes(runs.get(id)?.joined ?? ""))),
  );
  const current = useLive(({ runs }) => shown.find((id) => runs.get(id)?.status === "running"));
  return shown.map((id) => (
    <FileNames key={id} runs={ids.slice(0, ids.indexOf(id) + 1)}>
      <Turn id={id} last={id === shown.at(-1)} inLine={current !== undefined && id > current} />
    </FileNames>
  ));
}

/** `inLine`: an earlier turn is still running. */
type Props = { id: string; last: boolean; inLine: boolean };

const Turn = memo(function Turn({ id, last, inLine }: Props): ReactNode {
  const run = useRun(id);
  if (!run) return null;
  const choosing = run.steps.get("route");
  const steps = shownSteps(run).filter((step) => step.parent === null && step.status !== "skipped");
  // A pipeline's stages are folded, and a built-in command has none.
  const outputApart = run.pipeline !== null || run.output !== steps.at(-1)?.text;
  return (
    <article className="turn" data-status={run.status} aria-busy={run.status === "running"}>
      <Bubble text={run.message} files={run.attachments} />
      {run.pipeline !== null && (
        <Link href={path`/pipelines/${run.pipeline}`} className="row step-name">
          <KindIcon kind="pipeline" />
          <span className="truncate">{run.pipeline}</span>
        </Link>
      )}
      <Notices steps={run.steps.values()} />
      {choosing && !steps.includes(choosing) && <Asides asides={choosing.asides} />}
      <div className={run.pipeline === null ? "steps" : "steps nested"}>
        {steps.map((step) => (
          <Step key={step.id} run={run} step={step} folded={run.pipeline !== null} />
        ))}
      </div>
      {run.status === "running" && steps.length === 0 && (
        <p className="row small muted">
          <Spinner />
          {inLine && "It is read after the model's current reply or call."}
        </p>
      )}
      {run.approvals.map((approval) => (
        <ApprovalCard key={approval.id} approval={approval} />
      ))}
      {run.output && outputApart && <Result text={run.output} />}
      <RunFiles run={run} />
      <Failure error={run.sent.flatMap(({ problem }) => problem ?? []).join(" ")} />
      <Ending run={run} />
      {last && <GoOn run={run} />}
      {!isActive(run) && (
        <Footer
          run={run}
          last={last}
          chain={run.status === "done" && run.pipeline === null && steps.length > 1}
        />
      )}
    </article>
  );
});

/** Offers more rounds to a chat that stopped at its limit of tool calls. */
function GoOn({ run }: { run: RunView }): ReactNode {
  const task = useTask();
  const cut = shownSteps(run).find((step) => step.parent === null && hitToolLimit(step))?.cut;
  if (!cut || run.status !== "done" || run.pipeline !== null) return null;
  return (
    <Notice tone="warn">
      <div className="stack">
        <p>{whyCut(cut)}</p>
        <div className="wrap">
          <Button
            compact
            icon={Play}
            disabled={task.busy}
            onClick={() => task.run(() => api.resumeRun(run.id, {}))}
          >
            Go on
          </Button>
        </div>
        <Failure error={task.error} />
      </div>
    </Notice>
  );
}

/** Says why a run did not finish, and offers to go on with it. */
export function Ending({ run }: { run: RunView }): ReactNode {
  const task = useTask();
  const edited = useLive((state) =>
    run.versions.some(
      ({ kind, id, hash }) => kind === "skill" && (state.skills.get(id)?.hash ?? hash) !== hash,
    ),
  );
  if (run.status === "cancelled") {
    return (
      <div>
        <StatusBadge status="cancelled" />
      </div>
    );
  }
  if (run.status !== "failed" && run.status !== "interrupted") return null;
  const resume = (latest: boolean) => () => task.run(() => api.resumeRun(run.id, { latest }));
  return (
    <Notice tone={run.status === "failed" ? "danger" : "warn"}>
      <div className="stack">
        <p className="verbatim">
          {run.error ?? "The server stopped during a call with effects. Check what it did before you resume."}
        </p>
        <div className="wrap">
          <Button compact icon={Play} disabled={task.busy} onClick={resume(false)}>
            Resume
          </Button>
          {edited && (
            <Button compact disabled={task.busy} onClick={resume(true)}>
              Resume with the edited skills
            </Button>
          )}
        </div>
        <Failure error={task.error} />
      </div>
    </Notice>
  );
}

function Footer({ run, last, chain }: { run: RunView; last: boolean; chain: boolean }): ReactNode {
  const [asking, setAsking] = useState(false);
  const retry = useTask();
  const { routing } = run;
  const again = (rewind: boolean): Promise<void> => send(wholeMessage(run), run.id, rewind);
  const explainable = routing !== null && routing.by !== "builtin";
  // A run from the pipeline board may have pins or be partial, and is repeated there.
  const repeatable = run.editor === null;
  return (
    <>
      <footer className="turn-foot">
        {explainable && (
          <Button
            variant="ghost"
            compact
            icon={CircleQuestionMark}
            aria-expanded={asking}
            onClick={() => setAsking(!asking)}
          >
            Why this skill?
          </Button>
        )}
        {chain && (
          <Link href={path`/pipelines?from=${run.id}`} className="button ghost compact">
            <Workflow />
            Save as pipeline
          </Link>
        )}
        <span className="grow" />
        {run.output && <CopyButton text={run.output} label="Copy the answer" />}
        {repeatable && last && (
          <IconButton
            icon={RotateCcw}
            label="Retry"
            compact
            onClick={() => retry.run(() => offerRewind(run.id, again))}
          />
        )}
        {repeatable && (
          <IconButton icon={Pencil} label="Edit the message" compact onClick={() => beginEdit(run)} />
        )}
        <Link
          href={path`/runs/${run.id}`}
          className="button ghost compact square"
          aria-label="Run details"
          title={`Run details: ${duration((run.endedAt ?? run.startedAt) - run.startedAt)}`}
        >
          <ListTree />
        </Link>
      </footer>
      {totalTokens(run.usage) > 0 && <p className="muted turn-cost">{tokens(run.usage)}</p>}
      <Failure error={retry.error} />
      {asking && routing && <Why run={run} routing={routing} />}
    </>
  );
}
