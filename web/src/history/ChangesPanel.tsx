// Every recent change to a skill, a pipeline or the directives. Deleted ones are restored from here.

import { History as HistoryIcon } from "lucide-react";
import type { ReactNode } from "react";
import { UnsavedEdits } from "../skills/UnsavedEdits";
import { Empty } from "../ui/basics";
import { Panel } from "../ui/Panel";
import { Entries, useJournal } from "./History";

/** `entry` is the number of one to show unfolded. */
export default function ChangesPanel({ entry }: { entry?: string }): ReactNode {
  const journal = useJournal();
  return (
    <Panel title="Changes">
      <UnsavedEdits />
      <Entries journal={journal} unfolded={Number(entry)} />
      {journal.items?.length === 0 && (
        <Empty icon={HistoryIcon} title="No changes yet">
          <p>
            Each change to a skill, a pipeline or the directives shows here with a way back, wherever it is
            made. So does each deletion.
          </p>
        </Empty>
      )}
    </Panel>
  );
}
