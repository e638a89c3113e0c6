import { type ReactNode, useMemo } from "react";
import { useShallow } from "zustand/react/shallow";
import { useLive } from "../state/store";
import { FindFileContext } from "./FileLink";
import { fileFinder, type RunFiles } from "./names";

/** Lets the Markdown inside name the files of these runs, the last of which is its own. */
export function FileNames({ runs, children }: { runs: readonly string[]; children: ReactNode }): ReactNode {
  const workspace = useLive((state) => state.status?.workspace ?? "");
  const changes = usePart(runs, "changes");
  const attachments = usePart(runs, "attachments");
  const results = usePart(runs, "results");
  const findFile = useMemo(() => {
    const files = changes.map((changed, index) => ({
      changes: changed,
      attachments: attachments[index] ?? [],
      results: results[index] ?? [],
    }));
    return fileFinder(files.toReversed(), workspace);
  }, [changes, attachments, results, workspace]);
  return <FindFileContext value={findFile}>{children}</FindFileContext>;
}

/** Unlike the runs themselves, it stays the same while a reply streams. */
function usePart<Part extends keyof RunFiles>(ids: readonly string[], part: Part): RunFiles[Part][] {
  return useLive(useShallow(({ runs }) => ids.flatMap((id) => runs.get(id) ?? []).map((run) => run[part])));
}
