// The lists of files that views show. The code of each loads only once there is a file to list.

import { type ReactNode, Suspense } from "react";
import { isActive, type RunView } from "../state/run";
import { onDemand } from "../ui/onDemand";
import type { ChipsProps } from "./Chips";

const Chips = onDemand(() => import("./Chips"));
const ChangedFiles = onDemand(() => import("../undo/ChangedFiles"));

export function Files(props: ChipsProps): ReactNode {
  return <Suspense>{props.files.length > 0 && <Chips {...props} />}</Suspense>;
}

/** What a run made, changed and deleted, and the way to undo that. */
export function RunFiles({ run }: { run: RunView }): ReactNode {
  const { id, changes } = run;
  return (
    <Suspense>
      {changes.size > 0 && <ChangedFiles key={id} run={id} changes={changes} active={isActive(run)} />}
    </Suspense>
  );
}
