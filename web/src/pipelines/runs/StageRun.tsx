// All that one stage did in the shown run, and the ways to run it again.

import { FastForward, Pin, PinOff, Play } from "lucide-react";
import { type ReactNode, useState } from "react";
import { ApprovalCard } from "../../approvals/ApprovalCard";
import { Call } from "../../chat/Call";
import { Notices } from "../../chat/Notices";
import { Files } from "../../files/lists";
import { isOpen, type StepView } from "../../state/step";
import { Button } from "../../ui/Button";
import { Badge, Notice } from "../../ui/basics";
import { Code } from "../../ui/Code";
import { Fold } from "../../ui/Fold";
import { indentJson } from "../../ui/format";
import { Result } from "../../ui/Result";
import { StatusBadge, StatusIcon } from "../../ui/status";
import { useEditor, useEditorState, useProgress, useShownRun } from "../context";
import { Section, TextField } from "../inspector/fields";
import { stageOf, stepsOf } from "../model/progress";
import { Elapsed, Figures } from "./Figures";
import { startRun, togglePin } from "./start";

const PAGE = 25;

export function StageRun({ id }: { id: string }): ReactNode {
  const editor = useEditor();
  const progress = useProgress(id);
  const pin = useEditorState((state) => state.pins.get(id));
  const pinning = useEditorState((state) => state.pinning === id);
  const instead = editor.stage(id)?.approval === undefined ? "running the stage" : "asking you";
  const approvals = useShownRun((run) => run?.approvals);
  return (
    <>
      <div className="inspector-section stack">
        {progress && (
          <div className="row">
            <StatusBadge status={progress.status} />
            {progress.status !== "skipped" && <Figures progress={progress} />}
          </div>
        )}
        {progress && <Notices steps={progress.steps} />}
        {approvals
          ?.filter(({ step }) => stageOf(step) === id)
          .map((approval) => (
            <ApprovalCard key={approval.id} approval={approval} />
          ))}
        <div className="wrap">
          <Button compact icon={Play} onClick={() => startRun(editor, { only: id })}>
            Run stage
          </Button>
          <Button compact icon={FastForward} onClick={() => startRun(editor, { from: id })}>
            Run from here
          </Button>
          <Button compact icon={pin === undefined ? Pin : PinOff} onClick={() => togglePin(editor, id)}>
            {pin === undefined ? "Pin" : "Unpin"}
          </Button>
        </div>
        {(pin !== undefined || pinning) && (
          <TextField
            label="Pinned output"
            multiline
            placeholder="Nothing is pinned until you type an output."
            hint={`Runs from this editor use it instead of ${instead}. Other runs do not.`}
            value={pin}
            onChange={(text = "") => {
              editor.pin(id, text);
              editor.set({ pinning: id });
            }}
          />
        )}
        {!progress && <p className="muted">This stage has not run yet.</p>}
      </div>
      {progress && progress.status !== "skipped" && <StepDetail step={progress.step} />}
    </>
  );
}

function StepDetail({ step }: { step: StepView }): ReactNode {
  const { id, status, input, text, port, calls, setup } = step;
  const parts = useShownRun((run) => stepsOf(run, stageOf(id))).filter(({ parent }) => parent === id);
  const [listed, setListed] = useState(PAGE);
  // With many items, the ones that need a look come first.
  const ordered =
    parts.length > PAGE
      ? parts.toSorted((a, b) => Number(a.status === "done") - Number(b.status === "done"))
      : parts;
  return (
    <>
      {(text !== "" || !isOpen(step)) && (
        <Section
          title={status === "failed" ? "Failure" : "Output"}
          action={port !== null && <Badge tone={port === "error" ? "danger" : "accent"}>{port}</Badge>}
        >
          {status === "failed" ? (
            <Notice tone="danger">{text}</Notice>
          ) : setup || parts.length > 0 ? (
            <Result text={text} />
          ) : (
            <Code text={indentJson(text)} />
          )}
          <Files label="Files out" files={step.filesOut} />
        </Section>
      )}
      {calls.length > 0 && (
        <Section title="Tool calls">
          {calls.map((call, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: a provider may use a call's id again
            <Call key={index} call={call} />
          ))}
        </Section>
      )}
      {parts.length > 0 && (
        <Section title="Steps">
          {ordered.slice(0, listed).map((part) => (
            <Fold
              key={part.id}
              className="run-part"
              summary={
                <>
                  <StatusIcon status={part.status} />
                  <span className="truncate">{part.id}</span>
                  <span className="grow truncate muted">
                    {(part.filesIn.length === 1 && part.filesIn[0]?.name) || part.input.slice(0, 80)}
                  </span>
                  <span className="figures">
                    <Elapsed of={part} />
                  </span>
                </>
              }
            >
              <StepDetail step={part} />
            </Fold>
          ))}
          {parts.length > listed && (
            <Button compact onClick={() => setListed(listed + 4 * PAGE)}>
              Show more
            </Button>
          )}
        </Section>
      )}
      {(input !== "" || step.filesIn.length > 0) && (
        <Section title="Input">
          {input !== "" && <Code text={indentJson(input)} />}
          <Files label="Files in" files={step.filesIn} />
        </Section>
      )}
      {setup && (
        <Section title="Model and tools">
          <div className="wrap">
            <Badge>{setup.model}</Badge>
            {setup.tools.map((tool) => (
              <Badge key={tool} tone="tool">
                {tool}
              </Badge>
            ))}
          </div>
        </Section>
      )}
    </>
  );
}
