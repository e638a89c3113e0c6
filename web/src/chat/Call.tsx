import { memo, type ReactNode } from "react";
import { Files } from "../files/lists";
import { CallActivity } from "../sandbox/views";
import type { CallView } from "../state/step";
import { Code } from "../ui/Code";
import { Fold } from "../ui/Fold";
import { duration, indentJson } from "../ui/format";
import { STATUSES, StatusIcon } from "../ui/status";

/** What a call is about: its path, address, query or command, or else its first text. */
function subjectOf(call: CallView): string {
  try {
    const args: Record<string, unknown> = JSON.parse(call.arguments);
    const texts = [args.path, args.url, args.query, args.command, ...Object.values(args)];
    return texts.find((value) => typeof value === "string")?.slice(0, 200) ?? "";
  } catch {
    return "";
  }
}

export const Call = memo(function Call({ call }: { call: CallView }): ReactNode {
  const { status, output, endedAt } = call;
  const { label, tone } = STATUSES[status];
  const summary = (
    <>
      <StatusIcon status={status} />
      <code className="call-tool truncate">{call.tool}</code>
      <span className="grow truncate muted">{subjectOf(call)}</span>
      <span className="toned call-end" data-tone={status === "done" ? "neutral" : tone}>
        {status === "done" && endedAt !== null ? duration(endedAt - call.startedAt) : label}
      </span>
    </>
  );
  return (
    <>
      <Fold className="call" summary={summary}>
        <Code text={indentJson(call.arguments)} />
        {output && (status === "refused" ? <p className="verbatim">{output}</p> : <Code text={output} />)}
      </Fold>
      <CallActivity call={call} />
      <Files label={`Files from ${call.tool}`} files={call.files} pictures />
    </>
  );
});
