import type { ReactNode } from "react";
import { Asides } from "../chat/Asides";
import { Call } from "../chat/Call";
import { LoadedContext } from "../memory/LoadedContext";
import type { RunView } from "../state/run";
import type { StepView } from "../state/step";
import { Code } from "../ui/Code";
import { Fold } from "../ui/Fold";
import { count, duration, tokens } from "../ui/format";
import { Meter } from "../ui/Meter";
import { Facts } from "../ui/Panel";
import { StatusIcon } from "../ui/status";
import { Requests } from "./Requests";

type Props = {
  run: RunView;
  end: number;
  /** By hash. */
  prompts: Record<string, string | undefined>;
};

export function Timeline({ run, end, prompts }: Props): ReactNode {
  const part = (at: number | null): number =>
    ((at ?? end) - run.startedAt) / Math.max(end - run.startedAt, 1);
  return [...run.steps.values()].map((step) => (
    <div key={step.id} className="timeline-step" style={{ marginLeft: 12 * (step.id.split("/").length - 1) }}>
      <Fold
        summary={
          <>
            <StatusIcon status={step.status} />
            <span className="step-name truncate">
              {run.pipeline === null && step.id !== "route" ? (step.skill ?? step.id) : step.id}
            </span>
            <span className="grow truncate small muted timeline-cost">
              {step.endedAt !== null && `${duration(step.endedAt - step.startedAt)} · ${tokens(step.usage)}`}
            </span>
          </>
        }
      >
        <StepRecord step={step} prompt={prompts[step.setup?.prompt ?? ""]} />
      </Fold>
      <Meter
        from={part(step.startedAt)}
        to={part(step.endedAt)}
        tone={step.status === "failed" ? "danger" : "skill"}
      />
      {step.calls.map((call, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: calls are only appended, and providers repeat their ids
        <div key={index} className="timeline-step">
          <Call call={call} />
          <Meter
            from={part(call.startedAt)}
            to={part(call.endedAt)}
            tone={call.status === "refused" ? "danger" : "tool"}
          />
        </div>
      ))}
    </div>
  ));
}

/** A connected server can have hundreds. */
const MOST_UNFOLDED_TOOLS = 24;

function ToolNames({ tools }: { tools: readonly string[] }): ReactNode {
  const names = tools.join(", ") || "none";
  if (tools.length <= MOST_UNFOLDED_TOOLS) return names;
  return <Fold summary={count(tools.length, "tool")}>{names}</Fold>;
}

function StepRecord({ step, prompt }: { step: StepView; prompt: string | undefined }): ReactNode {
  const { setup } = step;
  const withheld = setup?.withheld.map(({ reason, tools }) => (
    <div key={reason}>
      <ToolNames tools={tools} />
      <p className="muted">{reason}</p>
    </div>
  ));
  const texts = {
    "System prompt": prompt,
    Input: step.input,
    "Unfinished reply": step.status === "failed" ? step.unfinished : "",
    [step.status === "failed" ? "Error" : "Output"]: step.text,
  };
  return (
    <div className="stack small">
      <Facts
        facts={{
          Skill: step.skill,
          Model: setup?.model,
          Spent: step.requests.length > 0 && tokens(step.usage),
          Tools: setup && <ToolNames tools={setup.tools} />,
          Withheld: withheld?.length ? withheld : null,
        }}
      />
      <LoadedContext loaded={step.loaded} />
      <Asides asides={step.asides} />
      <div>
        <Requests requests={step.requests} />
      </div>
      {Object.entries(texts).map(
        ([name, text]) =>
          text && (
            <div key={name} className="field">
              <h4 className="section-title">{name}</h4>
              <Code text={text} />
            </div>
          ),
      )}
    </div>
  );
}
