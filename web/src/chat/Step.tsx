import { Fragment, type ReactNode } from "react";
import { Link } from "wouter";
import { path } from "../api/client";
import { LoadedContext } from "../memory/LoadedContext";
import type { RunView } from "../state/run";
import { isOpen, type StepView } from "../state/step";
import { useSkill } from "../state/store";
import { Badge } from "../ui/basics";
import { Fold } from "../ui/Fold";
import { KindIcon } from "../ui/kinds";
import { Markdown } from "../ui/Markdown";
import { Result } from "../ui/Result";
import { CutShort, StatusIcon } from "../ui/status";
import { Asides } from "./Asides";
import { Call } from "./Call";

type Props = {
  run: RunView;
  step: StepView;
  /** Once it has ended, only its heading shows. */
  folded: boolean;
};

export function Step({ run, step, folded }: Props): ReactNode {
  const name = useSkill(step.skill)?.name ?? step.skill;
  const children = [...run.steps.values()].filter(
    ({ parent, status }) => parent === step.id && status !== "skipped",
  );
  // A hand-off is named after the call that made it, and a worker says which call it belongs to.
  const madeBy = (call: string): StepView[] =>
    children.filter(({ id, setup }) => id === `${step.id}/${call}` || setup?.worker?.call === call);
  const others = children.filter((child) => !step.calls.some(({ id }) => madeBy(id).includes(child)));
  const worker = step.setup?.worker;
  const reply = step.status === "failed" ? step.unfinished : step.text;
  const nested = (steps: StepView[]): ReactNode => (
    <div className="steps nested">
      {steps.map((child) => (
        <Step key={child.id} run={run} step={child} folded />
      ))}
    </div>
  );

  const asidesAt = (place: number): ReactNode => (
    <Asides asides={step.asides.filter(({ afterCalls }) => afterCalls === place)} />
  );

  const body = (
    <>
      <LoadedContext loaded={step.loaded} />
      {step.calls.map((call, index) => {
        const made = madeBy(call.id);
        return (
          // biome-ignore lint/suspicious/noArrayIndexKey: calls are only appended, and providers repeat their ids
          <Fragment key={index}>
            {asidesAt(index)}
            {call.preface && <Markdown text={call.preface} />}
            {made.length > 0 ? nested(made) : <Call call={call} />}
          </Fragment>
        );
      })}
      {asidesAt(step.calls.length)}
      {nested(others)}
      {reply && <Result text={reply} />}
      {step.status === "failed" && !run.error?.includes(step.text) && (
        <p className="verbatim muted">{step.text}</p>
      )}
    </>
  );
  const state = (
    <>
      {step.cut && <CutShort cut={step.cut} />}
      {step.attempt > 1 && <Badge tone="warn">Attempt {step.attempt}</Badge>}
      {(folded || (step.status !== "done" && step.status !== "stopped")) && (
        <StatusIcon status={step.status} />
      )}
    </>
  );

  if (folded) {
    const summary = (
      <>
        {state}
        <span className="step-name truncate">{name ?? worker?.role ?? (worker ? "worker" : step.id)}</span>
        {worker && <Badge>{`${worker.number} of ${worker.of}`}</Badge>}
        <span className="truncate muted small">{run.pipeline === null ? step.input : name && step.id}</span>
      </>
    );
    return (
      <Fold summary={summary} open={isOpen(step)}>
        {body}
      </Fold>
    );
  }
  return (
    <div className="stack">
      <div className="row">
        <KindIcon kind={step.skill ? "skill" : "brain"} />
        {step.skill ? (
          <Link href={path`/skills/${step.skill}`} className="step-name truncate">
            {name}
          </Link>
        ) : (
          <span className="step-name">Brain</span>
        )}
        {step.activated.map((id) => (
          <Badge key={id} tone="skill">
            with {id}
          </Badge>
        ))}
        {state}
      </div>
      {body}
    </div>
  );
}
