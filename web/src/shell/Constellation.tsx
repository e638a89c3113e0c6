// The canvas with the chat beside it, and whichever panel or dialog the URL names.

import { MessageSquare, Orbit } from "lucide-react";
import { type ReactNode, Suspense, useDeferredValue, useEffect } from "react";
import { usePathname } from "wouter/use-browser-location";
import { Canvas } from "../canvas/Canvas";
import { skillKey, toolKey } from "../canvas/keys";
import { Chat } from "../chat/Chat";
import { useSession } from "../chat/session";
import { onDemand } from "../ui/onDemand";

const SkillPanel = onDemand(() => import("../skills/SkillPanel"));
const SkillEditor = onDemand(() => import("../skills/SkillEditor"));
const Compare = onDemand(() => import("../skills/Compare"));
const NewSkill = onDemand(() => import("../skills/NewSkill"));
const ToolPanel = onDemand(() => import("../skills/ToolPanel"));
const MemoryPanel = onDemand(() => import("../memory/MemoryPanel"));
const ChangesPanel = onDemand(() => import("../history/ChangesPanel"));
const ProblemsPanel = onDemand(() => import("../problems/ProblemsPanel"));
const ApprovalsPanel = onDemand(() => import("../approvals/ApprovalsPanel"));
const RunsPanel = onDemand(() => import("../runs/RunsPanel"));
const RunPanel = onDemand(() => import("../runs/RunPanel"));
const CostsPanel = onDemand(() => import("../costs/CostsPanel"));
const Settings = onDemand(() => import("../settings/Settings"));

function segments(pathname: string): string[] {
  try {
    return pathname.split("/").slice(1).map(decodeURIComponent);
  } catch {
    // A stray percent sign names nothing.
    return [];
  }
}

function panelFor(area: string | undefined, id: string | undefined): ReactNode {
  if (area === "skills" && id) return <SkillPanel key={id} id={id} />;
  if (area === "tools" && id) return <ToolPanel key={id} group={id} />;
  if (area === "runs") return id ? <RunPanel key={id} id={id} /> : <RunsPanel />;
  if (area === "changes") return <ChangesPanel key={id} entry={id} />;
  if (area === "costs") return <CostsPanel />;
  if (area === "memory") return <MemoryPanel />;
  if (area === "problems") return <ProblemsPanel />;
  return area === "approvals" ? <ApprovalsPanel /> : null;
}

export function Constellation(): ReactNode {
  // Deferred, so that a panel shows as soon as its code has loaded, and not after React's pause for fallbacks.
  const [area, id, action] = segments(useDeferredValue(usePathname()));
  const chatInFront = useSession((session) => session.chatInFront);
  const panel = panelFor(area, id);
  const selection = id && area === "skills" ? skillKey(id) : id && area === "tools" ? toolKey(id) : null;
  const showChat = (chatInFront: boolean): void => useSession.setState({ chatInFront });

  const opened = panel && `${area}/${id}`;
  useEffect(() => {
    if (opened) useSession.setState({ chatInFront: false });
  }, [opened]);

  return (
    <div className="constellation" data-front={chatInFront ? "chat" : "canvas"}>
      <div className="stage" data-covered={panel !== null || undefined}>
        <Canvas selection={selection} />
        <Suspense>{panel}</Suspense>
      </div>
      <Chat />
      <nav className="phone-tabs" aria-label="View">
        <button type="button" aria-pressed={!chatInFront} onClick={() => showChat(false)}>
          <Orbit />
          Canvas
        </button>
        <button type="button" aria-pressed={chatInFront} onClick={() => showChat(true)}>
          <MessageSquare />
          Chat
        </button>
      </nav>
      <Suspense>
        {area === "settings" && <Settings section={id} />}
        {area === "new" && <NewSkill />}
        {area === "skills" && id && action === "edit" && <SkillEditor key={id} id={id} />}
        {area === "skills" && id && action === "compare" && <Compare id={id} />}
        {area === "problems" && id === "edit" && <SkillEditor />}
      </Suspense>
    </div>
  );
}
