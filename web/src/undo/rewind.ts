// Asks whether a message that replaces turns should also undo what those did to files.

import { create } from "zustand";
import { api } from "../api/client";
import type { RunChanges } from "../api/types.gen";
import { useLive } from "../state/store";
import { canUndo } from "./changes";

/** `record` is that of all the replaced turns together. */
export type Offer = { record: RunChanges; send: (rewind: boolean) => Promise<void> };

export const useOffer = create<Offer | null>(() => null);

export function closeOffer(): void {
  useOffer.setState(null, true);
}

/** Sends at once if there is nothing to rewind. Otherwise the dialog sends, and shows any failure itself. */
export async function offerRewind(replaces: string | undefined, send: Offer["send"]): Promise<void> {
  const { runs } = useLive.getState();
  const first = runs.get(replaces ?? "");
  const changing = [...runs.values()].filter(
    (run) =>
      run.conversation === first?.conversation && run.startedAt >= first.startedAt && run.changes.size > 0,
  );
  const records = await Promise.all(changing.map(({ id }) => api.changes(id)));
  const changes = records.flatMap((record) => record.changes);
  if (!changes.some(canUndo)) return send(false);
  useOffer.setState({ record: { changes, lasting: records.flatMap(({ lasting }) => lasting) }, send }, true);
}
