import { useEffect, useState } from "react";
import { api } from "../api/client";
import type { Action } from "../state/reducer";
import { useEvents, useLive } from "../state/store";

const CHANGES: readonly Action["type"][] = ["snapshot", "skill.modified", "skill.removed", "skill.status"];

/** The id of the skill that gets the next message. It does without `state/cache.ts`, which a first load has no room for. */
export function useStayingSkill(conversation: string): string | undefined {
  const [staying, setStaying] = useState<{ conversation: string; skill: string | null }>();
  const [changes, setChanges] = useState(0);
  useEvents((event) => {
    const isOwn =
      event.type === "run.finished" || event.type === "run.waiting"
        ? useLive.getState().runs.get(event.run)?.conversation === conversation
        : event.type === "conversation.changed" && event.conversation.id === conversation;
    if (isOwn || CHANGES.includes(event.type)) setChanges((count) => count + 1);
  });
  // biome-ignore lint/correctness/useExhaustiveDependencies: each change asks again
  useEffect(() => {
    let wanted = true;
    // It is only a hint, and the next change tries again.
    void api
      .stayingSkill(conversation)
      .catch(() => ({ skill: null }))
      .then(({ skill }) => wanted && setStaying({ conversation, skill }));
    return () => {
      wanted = false;
    };
  }, [conversation, changes]);
  return (staying?.conversation === conversation && staying.skill) || undefined;
}
