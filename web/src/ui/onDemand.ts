// Parts of the page that are fetched when they are first shown.

import { type ComponentType, lazy } from "react";
import { create } from "zustand";
import { api } from "../api/client";
import { useConnection } from "../state/store";

/** A part could not be fetched, as happens after the server was upgraded. Only a reload brings it. */
export const usePartMissing = create<boolean>(() => false);

function reconnected(): Promise<void> {
  return new Promise((resolve) => {
    const stop = useConnection.subscribe((connection) => {
      if (connection !== "live") return;
      stop();
      resolve();
    });
  });
}

/** HTTP can work while the socket is still waiting for its next try. */
async function serverIsThere(): Promise<void> {
  if (useConnection.getState() !== "lost") return;
  const back = reconnected();
  await api.status().catch(() => back);
}

/**
 * React's `lazy`, for a server that may be away. A browser never repeats an import that has failed, so none is
 * tried while the server is known to be down. The part stays suspended, and the rest of the page goes on.
 */
export function onDemand<Props extends object>(
  load: () => Promise<{ default: ComponentType<Props> }>,
): ComponentType<Props> {
  return lazy(() =>
    serverIsThere()
      .then(load)
      .catch(() => {
        usePartMissing.setState(true, true);
        // The reload loses nothing: the URL says what was open, and drafts are stored.
        void reconnected().then(() => location.reload());
        return new Promise<never>(() => {});
      }),
  );
}
