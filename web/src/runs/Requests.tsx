// A step's requests to its model, each as it was sent.

import type { ReactNode } from "react";
import type { SentMessage } from "../api/types.gen";
import { useResource } from "../state/cache";
import type { RequestView } from "../state/step";
import { Failure, Notice, Spinner } from "../ui/basics";
import { Code } from "../ui/Code";
import { Fold } from "../ui/Fold";
import { count, duration, tokens } from "../ui/format";

export function Requests({ requests }: { requests: readonly RequestView[] }): ReactNode {
  return requests.map(({ run, n, request, usage, ok, duration_ms }, place) => {
    const summary = (
      <>
        <span className="step-name">
          {request?.summarising ? "Request for a summary" : `Request ${place + 1}`}
        </span>
        <span className="grow truncate muted timeline-cost">
          {duration(duration_ms)} · {ok ? tokens(usage) : "failed"}
        </span>
      </>
    );
    return (
      <Fold key={n} summary={summary}>
        {request ? <Sent run={run} n={n} /> : <p className="muted">This request was not recorded.</p>}
      </Fold>
    );
  });
}

function Sent({ run, n }: { run: string; n: number }): ReactNode {
  const { value: sent, error } = useResource("sentRequest", { run, n });
  if (!sent) return error ? <Failure error={error} /> : <Spinner />;
  return (
    <div className="steps nested">
      {!sent.is_whole && (
        <Notice tone="warn">Turns that it held have been deleted since, and are missing here.</Notice>
      )}
      <Part name="System" text={sent.system} />
      {sent.tools.length > 0 && (
        <Part
          name="Tools"
          hint={count(sent.tools.length, "tool")}
          text={JSON.stringify(sent.tools, null, 2)}
        />
      )}
      {sent.messages.map((message, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a request never changes
        <Part key={index} name={ROLES[message.role]} text={textOf(message)} />
      ))}
    </div>
  );
}

const ROLES = { user: "User", assistant: "Model", tool: "Result" };

function textOf({ text, calls, files }: SentMessage): string {
  const made = calls.map((call) => `${call.name}(${call.arguments})`);
  return [text, ...made, ...files.map((name) => `[${name}]`)].filter(Boolean).join("\n");
}

function Part({
  name,
  text,
  hint = text.slice(0, 200),
}: {
  name: string;
  text: string;
  hint?: string;
}): ReactNode {
  const summary = (
    <>
      <span className="step-name">{name}</span>
      <span className="grow truncate muted">{hint}</span>
    </>
  );
  return (
    <Fold summary={summary}>
      <Code text={text} />
    </Fold>
  );
}
