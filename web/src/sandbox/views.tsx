// What views show of commands. The code of each loads only once there is something to show.

import { type ReactNode, Suspense } from "react";
import { useShallow } from "zustand/react/shallow";
import type { CallView } from "../state/step";
import { onDemand } from "../ui/onDemand";
import { useOutputOf, useProcesses } from "./processes";

const Connections = onDemand(() => import("./Connections"));
const Output = onDemand(() => import("./Output"));
const ProcessList = onDemand(() => import("./ProcessList"));

/** The hosts that a call's command connected to, and what it prints while it runs. */
export function CallActivity({ call }: { call: CallView }): ReactNode {
  const output = useOutputOf(call);
  return (
    <>
      <Suspense>{output.trim() !== "" && <Output text={output} />}</Suspense>
      <Suspense>{call.connections.length > 0 && <Connections all={call.connections} />}</Suspense>
    </>
  );
}

type BackgroundProps = { conversation: string; onStop: () => void };

export function BackgroundProcesses({ conversation, onStop }: BackgroundProps): ReactNode {
  const processes = useProcesses(
    useShallow(({ all }) => all.filter((it) => it.background && it.conversation === conversation)),
  );
  return (
    <Suspense>
      {processes.length > 0 && (
        <ProcessList label="Background processes" processes={processes} onStop={onStop} />
      )}
    </Suspense>
  );
}
