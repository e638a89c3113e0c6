import { useEffect } from "react";
import { api } from "../api/client";
import type { RouteAnswer } from "../api/types.gen";
import { useHighlights } from "../canvas/highlights";
import { useLive } from "../state/store";
import { useSession } from "./session";

const DEBOUNCE_MS = 180;
const MAX_LIKELY = 3;
/** A skill glows only when its score is at least this share of the best. */
const CLOSE_ENOUGH = 0.7;

function likelyIn({ routing, candidates }: RouteAnswer): string[] {
  if (!["fallback", "last_turn", "model"].includes(routing.by)) return routing.skills;
  const best = candidates[0]?.score ?? 0;
  return candidates.filter(({ score }) => score > 0 && score >= best * CLOSE_ENOUGH).map(({ id }) => id);
}

/** Makes the skills that the draft would probably reach glow on the canvas. */
export function useLikely(draft: string): void {
  const message = draft.trim();
  useEffect(() => {
    if (message.length < 3) {
      if (useHighlights.getState().likely.length > 0) useHighlights.setState({ likely: [] });
      return;
    }
    let wanted = true;
    const timer = setTimeout(async () => {
      const { conversation, started, leavesSkill } = useSession.getState();
      const question = {
        message,
        limit: MAX_LIKELY,
        agent: useLive.getState().agent,
        conversation: started ? conversation : undefined,
        leave_skill: leavesSkill === conversation,
      };
      // The glow is only a hint. If the message itself is at fault, sending it says why.
      const likely = await api.route(question).then(likelyIn, () => []);
      if (wanted) useHighlights.setState({ likely });
    }, DEBOUNCE_MS);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [message]);
}
