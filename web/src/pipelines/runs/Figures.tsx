import { type ReactNode, useEffect, useState } from "react";
import { isOpen } from "../../state/step";
import { totalTokens } from "../../state/usage";
import { duration, tokens } from "../../ui/format";
import type { Progress } from "../model/progress";

/** How long something took, or has taken so far. */
export function Elapsed({
  of: { startedAt, endedAt },
}: {
  of: { startedAt: number; endedAt: number | null };
}): ReactNode {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (endedAt !== null) return;
    const timer = setInterval(() => setNow(Date.now()), 200);
    return () => clearInterval(timer);
  }, [endedAt]);
  return duration(Math.max(0, (endedAt ?? now) - startedAt));
}

/** A stage's time, tokens, parts and attempts, on one line. */
export function Figures({ progress: { step, status, parts, usage } }: { progress: Progress }): ReactNode {
  if (status === "reused") return <p className="figures">Not run again</p>;
  const finished = parts.filter((part) => !isOpen(part)).length;
  const spent = totalTokens(usage) > 0 ? tokens(usage) : undefined;
  return (
    <p className="figures truncate" title={spent}>
      <Elapsed of={step} />
      {parts.length > 0 && ` · ${finished} done`}
      {step.attempt > 1 && ` · attempt ${step.attempt}`}
      {spent && ` · ${spent}`}
    </p>
  );
}
