import { useState } from "react";
import { api, hasStatus } from "../api/client";
import type { RunChanges } from "../api/types.gen";
import { useResource } from "../state/cache";
import { errorText } from "../ui/errors";
import { useTask } from "../ui/requests";

export type Undo = {
  /** Absent until it has loaded. */
  record: RunChanges | undefined;
  busy: boolean;
  /** The last failure, and the one path that it was for. */
  failure: { text: string; path: string | undefined } | undefined;
  /** Without a path, all that can be undone. */
  undo: (path?: string) => void;
};

const CONFLICT = "Undo the later change first, or undo the other files one by one under Changes.";

export function useUndo(run: string, enabled: boolean): Undo {
  const { value, error, reload } = useResource("changes", run, { enabled });
  const task = useTask();
  const [path, setPath] = useState<string>();
  async function undo(wanted: string | undefined): Promise<void> {
    setPath(wanted);
    await api.undo(run, { paths: wanted === undefined ? undefined : [wanted] }).catch((failure: unknown) => {
      throw hasStatus(failure, 409) && failure.code === "changed"
        ? new Error(`${errorText(failure)} ${CONFLICT}`)
        : failure;
    });
    await reload();
  }
  const text = task.error ?? error;
  return {
    record: value,
    busy: task.busy,
    failure: text === undefined ? undefined : { text, path: task.error ? path : undefined },
    undo: (wanted) => void task.run(() => undo(wanted)),
  };
}
