import { Paperclip, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { noticesOf } from "../../chat/Notices";
import { hostsOf } from "../../sandbox/hosts";
import { useOutputOf } from "../../sandbox/processes";
import { asOnTerminal } from "../../sandbox/terminal";
import { isOpen } from "../../state/step";
import { count, showInvisible } from "../../ui/format";
import { CutShort, STATUSES, StatusIcon } from "../../ui/status";
import { useShownRun } from "../context";
import { type Progress, stageOf } from "../model/progress";
import { Figures } from "../runs/Figures";

/** In characters: enough to fill the card, and few enough to lay out again for every token. */
const EXCERPT = 160;

/** What a stage is doing or has done, under its node. */
export function RunCard({ progress }: { progress: Progress }): ReactNode {
  const { step, status, calls } = progress;
  const printed = useOutputOf(calls.findLast((item) => item.status === "running"));
  const text = asOnTerminal(printed).split("\n").at(-1) || progress.text;
  const asked = useShownRun((run) => run?.approvals.find((item) => stageOf(item.step) === step.id));
  const hosts = asked && hostsOf(asked.tool);
  const open = isOpen(step);
  // A refusal stays in view, whatever was called after it.
  const call = calls.findLast((item) => item.status === "refused") ?? calls.at(-1);
  const [file, ...moreFiles] = step.filesOut;
  const notices = noticesOf(progress.steps).join(" ");
  const cut = [step, ...progress.parts].find((part) => part.cut)?.cut;
  return (
    <div className="run-card" data-status={status}>
      {status === "waiting" ? (
        <p className="toned" data-tone={hosts?.isPrivate ? "danger" : "warn"}>
          {hosts
            ? `May it reach ${hosts.names.join(" and ")}${hosts.isPrivate ? ", a private address" : ""}?`
            : "Waiting for your approval"}
        </p>
      ) : (
        text !== "" && (
          <div className="run-card-text" data-streaming={open}>
            <p>{open ? text.slice(-EXCERPT) : text.slice(0, EXCERPT)}</p>
          </div>
        )
      )}
      {call && (
        <p className="row run-card-call" data-status={call.status}>
          <StatusIcon status={call.status} />
          <span className="truncate">
            {call.status === "refused" && `${STATUSES.refused.label} `}
            {call.tool}
          </span>
          {calls.length > 1 && <span className="muted">+{calls.length - 1}</span>}
        </p>
      )}
      {file && (
        <p className="row run-card-call">
          <Paperclip className="toned" data-tone="accent" />
          <span className="truncate">
            {moreFiles.length > 0 ? count(step.filesOut.length, "file") : showInvisible(file.name)}
          </span>
        </p>
      )}
      {notices && (
        <p className="row run-card-call toned" data-tone="warn" title={notices}>
          <TriangleAlert />
          <span className="truncate">{notices}</span>
        </p>
      )}
      {cut && (
        <p>
          <CutShort cut={cut} />
        </p>
      )}
      <Figures progress={progress} />
    </div>
  );
}
