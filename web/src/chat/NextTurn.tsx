// What the next message starts with: the skill that stays, and how full the model's window is.

import { X } from "lucide-react";
import type { ReactNode } from "react";
import { useSkill } from "../state/store";
import { Button, IconButton } from "../ui/Button";
import { focusComposer, useSession } from "./session";
import { useStayingSkill } from "./useStayingSkill";
import { WindowGauge } from "./WindowGauge";

export default function NextTurn({ conversation }: { conversation: string }): ReactNode {
  const skill = useSkill(useStayingSkill(conversation));
  const leaves = useSession((session) => session.leavesSkill === conversation);
  function setLeaving(leaving: boolean): void {
    useSession.setState({ leavesSkill: leaving ? conversation : undefined });
    focusComposer();
  }
  return (
    <>
      <span className="grow row staying">
        {skill && (
          <span className="truncate">
            {leaves ? "The next message leaves" : "Goes on with"} <strong>{skill.name}</strong>
          </span>
        )}
        {skill && leaves && (
          <Button variant="ghost" compact onClick={() => setLeaving(false)}>
            Keep it
          </Button>
        )}
        {skill && !leaves && (
          <IconButton icon={X} label={`Leave ${skill.name}`} compact onClick={() => setLeaving(true)} />
        )}
      </span>
      <WindowGauge />
    </>
  );
}
