// Warns of what still uses a skill or a pipeline that was renamed or deleted outside the page, and offers to update it.

import { type ReactNode, useState } from "react";
import { api } from "../api/client";
import { useLive } from "../state/store";
import { Button } from "../ui/Button";
import { Failure, Notice } from "../ui/basics";
import { useTask } from "../ui/requests";
import { canRelink, DependentList, type Subject, useDependents } from "./Dependents";
import { useJournal } from "./History";
import { Successor } from "./Successor";
import { offerUndoOf } from "./undo";

/** A notice for each earlier name of the subject that something still uses. */
export function FormerNameDependents({ subject }: { subject: Subject }): ReactNode {
  const { items = [] } = useJournal(subject.kind, subject.id);
  const existing = useLive((state) => (subject.kind === "skill" ? state.skills : state.pipelines));
  const names = new Set(items.flatMap((entry) => entry.renamed_from ?? []));
  return [...names]
    .filter((id) => !existing.has(id))
    .map((id) => <BrokenDependents key={id} subject={{ ...subject, id }} successor={subject.id} />);
}

/** The subject does not exist. Without a `successor`, the person chooses one. */
export function BrokenDependents({
  subject,
  successor,
}: {
  subject: Subject;
  successor?: string;
}): ReactNode {
  const { value: dependents } = useDependents(subject);
  const [chosen, setChosen] = useState("");
  const task = useTask();
  if (!canRelink(dependents)) return null;
  const { kind, id, agent } = subject;
  const to = successor ?? chosen;
  const relink = async (): Promise<void> =>
    offerUndoOf(`They use ${to} now.`, await api.relink({ kind, from: id, to, agent }));
  return (
    <Notice tone="warn">
      <div className="stack">
        <p>
          These still use the name <code>{id}</code>, which no {kind} has now.
        </p>
        <DependentList dependents={dependents} />
        {successor === undefined && <Successor subject={subject} value={chosen} onChange={setChosen} />}
        <div className="wrap">
          <Button compact disabled={task.busy || to === ""} onClick={() => task.run(relink)}>
            Update them
          </Button>
        </div>
        <Failure error={task.error} />
      </div>
    </Notice>
  );
}
