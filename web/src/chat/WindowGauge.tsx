import { type ReactNode, useState } from "react";
import { useShallow } from "zustand/react/shallow";
import type { WindowUse } from "../api/types.gen";
import { useLive } from "../state/store";
import { Button } from "../ui/Button";
import { Failure } from "../ui/basics";
import { Dialog } from "../ui/Dialog";
import { count } from "../ui/format";
import { useTask } from "../ui/requests";
import { send, useSession } from "./session";
import { filled, PARTS, windowAfter } from "./window";

export function WindowGauge(): ReactNode {
  const turns = useSession((session) => session.turns);
  const use = useLive(useShallow(({ runs }) => windowAfter(turns.flatMap((id) => runs.get(id) ?? []))));
  const [open, setOpen] = useState(false);
  const task = useTask();
  if (!use) return null;
  const share = Math.ceil((100 * filled(use)) / use.size);
  const compact = (): Promise<void> => send({ text: "/compact", files: [] }).then(() => setOpen(false));
  return (
    <>
      <Button variant="ghost" compact className="gauge" aria-haspopup="dialog" onClick={() => setOpen(true)}>
        <Bar use={use} />
        <span>
          {share}%<span className="wide-only"> of the window</span>
        </span>
      </Button>
      {open && (
        <Dialog title="The model's window" onClose={() => setOpen(false)}>
          <p>
            About {filled(use).toLocaleString("en")} of {count(use.size, "token")} are in use.
          </p>
          <Bar use={use} />
          <ul>
            {PARTS.map(({ key, label, tone }) => (
              <li key={key} className="row window-part" data-tone={tone}>
                <span className="grow">{label}</span>
                {use[key].toLocaleString("en")}
              </li>
            ))}
          </ul>
          <p className="muted">
            Before it is full, old results give way, and then the older messages are summarised.
          </p>
          <Failure error={task.error} />
          <div className="actions">
            <Button disabled={task.busy} onClick={() => task.run(compact)}>
              Summarise now
            </Button>
          </div>
        </Dialog>
      )}
    </>
  );
}

function Bar({ use }: { use: WindowUse }): ReactNode {
  return (
    <span className="window-bar">
      {PARTS.map(({ key, tone }) => (
        <span key={key} data-tone={tone} style={{ width: `${(100 * use[key]) / use.size}%` }} />
      ))}
    </span>
  );
}
