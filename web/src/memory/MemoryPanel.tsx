// What later runs can recall, to be read and deleted.

import { Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { api, path } from "../api/client";
import { useLive } from "../state/store";
import { usePages } from "../state/usePages";
import { Button, IconButton } from "../ui/Button";
import { Badge, Empty, Failure } from "../ui/basics";
import { Code } from "../ui/Code";
import { Confirm } from "../ui/Confirm";
import { Fold } from "../ui/Fold";
import { ago } from "../ui/format";
import { KINDS, KindIcon } from "../ui/kinds";
import { Panel } from "../ui/Panel";
import { useTask } from "../ui/requests";
import { SearchField } from "../ui/SearchField";

export default function MemoryPanel(): ReactNode {
  const [q, setQuery] = useState("");
  const [clearing, setClearing] = useState(false);
  const agent = useLive((state) => state.agent);
  const task = useTask();
  const { items, error, reload, showMore } = usePages(
    ["memories", agent, q],
    async (before) => (await api.memories({ agent, q, before })).memories,
  );

  return (
    <Panel
      title="Memory"
      icon={<KindIcon kind="memory" />}
      actions={<IconButton icon={Trash2} label="Forget everything" onClick={() => setClearing(true)} />}
    >
      <SearchField label="Search memory" value={q} onChange={setQuery} />
      <div className="stack">
        <Failure error={task.error ?? error} />
        {items?.map(({ id, kind, title, text, run, created_at }) => (
          <Fold
            key={id}
            summary={
              <>
                <Badge>{kind}</Badge>
                <span className="grow truncate">{title}</span>
              </>
            }
          >
            <Code text={text} />
            <div className="row small">
              <Link href={path`/runs/${run}`} className="grow">
                From a run {ago(created_at)}
              </Link>
              <Button
                compact
                disabled={task.busy}
                onClick={() => task.run(() => api.forget(agent, id).then(reload))}
              >
                Forget
              </Button>
            </div>
          </Fold>
        ))}
        {showMore && <Button onClick={showMore}>Show older</Button>}
      </div>
      {items?.length === 0 && (
        <Empty icon={KINDS.memory.icon} title={q ? "Nothing matches" : "Nothing is remembered yet"}>
          <p>Tasks, written files and test results are kept here, for skills that have a memory strategy.</p>
        </Empty>
      )}
      {clearing && (
        <Confirm
          title="Forget everything?"
          action="Forget"
          onConfirm={() => api.forgetAll(agent).then(reload)}
          onClose={() => setClearing(false)}
        >
          All of this agent's memories of this workspace are deleted for good. Runs and files stay.
        </Confirm>
      )}
    </Panel>
  );
}
