import { useEffect, useEffectEvent, useState } from "react";
import { api, hasStatus } from "../api/client";
import type { Conversation, ConversationDetail } from "../api/types.gen";
import { dispatch, useEvents, useLive } from "../state/store";
import { errorText } from "../ui/errors";
import { useSession } from "./session";

export type OpenConversation = {
  about: Conversation | undefined;
  /** Oldest first. */
  runs: readonly string[];
  loading: boolean;
  error: string | undefined;
  /** Present when there are earlier runs. */
  loadEarlier: (() => void) | undefined;
};

/** As new runs come, older ones leave the page, so that a long conversation costs no more than a short one. */
const MAX_LIVE_RUNS = 60;

/** Use it in a component that has the conversation's id as its key. */
export function useConversation(id: string): OpenConversation {
  const [about, setAbout] = useState<Conversation>();
  const [shown, setShown] = useState<{ runs: string[]; more: boolean }>({ runs: [], more: false });
  const [loading, setLoading] = useState(useSession.getState().started);
  const [error, setError] = useState<string>();
  const startedOffline = useSession((session) => session.startedOffline);

  async function load(before?: string): Promise<void> {
    try {
      showPage(await api.conversation(id, before), before !== undefined);
      setError(undefined);
    } catch (failure) {
      // A conversation that is gone is an empty one, and its next message starts it again.
      if (!hasStatus(failure, 404)) setError(errorText(failure));
      else if (useSession.getState().conversation === id) useSession.setState({ started: false });
    }
    setLoading(false);
  }

  function showPage({ runs: details, more, ...conversation }: ConversationDetail, earlier: boolean): void {
    dispatch(details.map((detail) => ({ type: "run.loaded", detail })));
    if (useSession.getState().conversation === id)
      dispatch([{ type: "agent.chosen", agent: conversation.agent }]);
    setAbout(conversation);
    const page = details.map((run) => run.id);
    const last = details.at(-1)?.created_at ?? 0;
    const isNewer = (run: string): boolean => (useLive.getState().runs.get(run)?.startedAt ?? 0) >= last;
    setShown(({ runs }) => ({
      runs: [...new Set([...page, ...(earlier ? runs : runs.filter(isNewer))])],
      more,
    }));
  }

  const loadLatest = useEffectEvent(() => useSession.getState().started && void load());
  // biome-ignore lint/correctness/useExhaustiveDependencies: that run's events may be missed, so it is fetched
  useEffect(() => void loadLatest(), [startedOffline]);

  useEffect(() => useSession.setState({ turns: shown.runs }), [shown.runs]);

  useEvents((event) => {
    if (event.type === "snapshot" && useSession.getState().started) void load();
    if (event.type === "conversation.changed" && event.conversation.id === id) setAbout(event.conversation);
    if (event.type !== "run.started" || event.conversation !== id) return;
    setShown(({ runs, more }) => {
      const replaced = runs.indexOf(event.replaces ?? "");
      const all = [...new Set([...(replaced < 0 ? runs : runs.slice(0, replaced)), event.run])];
      return { runs: all.slice(-MAX_LIVE_RUNS), more: more || all.length > MAX_LIVE_RUNS };
    });
  });

  return {
    about,
    runs: shown.runs,
    loading,
    error,
    loadEarlier: shown.more ? () => void load(shown.runs[0]) : undefined,
  };
}
