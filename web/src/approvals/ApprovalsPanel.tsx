import { Inbox } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { path } from "../api/client";
import { useLive } from "../state/store";
import { Empty } from "../ui/basics";
import { Panel } from "../ui/Panel";
import { ApprovalCard } from "./ApprovalCard";

export default function ApprovalsPanel(): ReactNode {
  const approvals = useLive((state) => state.approvals);
  return (
    <Panel title="Approvals">
      {[...approvals.values()].map((approval) => (
        <div key={approval.id} className="stack">
          <Link href={path`/runs/${approval.run}`} className="small truncate">
            {useLive.getState().runs.get(approval.run)?.message || "Show the run"}
          </Link>
          <ApprovalCard approval={approval} />
        </div>
      ))}
      {approvals.size === 0 && (
        <Empty icon={Inbox} title="Nothing waits for you">
          <p>
            A run that wants to write a file, run code or ask you something waits here, whichever channel it
            came from.
          </p>
          <Link href="/settings/approvals">Standing approvals</Link>
        </Empty>
      )}
    </Panel>
  );
}
