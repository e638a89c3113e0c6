// The toast with an Undo button that follows a deletion or a rename.

import { navigate } from "wouter/use-browser-location";
import { api, hasStatus, path } from "../api/client";
import type { JournalEntry, JournalKind } from "../api/types.gen";
import { toast, toastWithUndo } from "../ui/toasts";

/** Where the page shows what an entry is about. */
export function pageOf({ kind, target }: Pick<JournalEntry, "kind" | "target">): string {
  if (kind === "directives") return "/settings/directives";
  return kind === "skill" ? path`/skills/${target}` : path`/pipelines/${target}`;
}

/** Call it right after changing `target`: it says `text`, and offers to undo that change. */
export async function offerUndo(text: string, kind: JournalKind, target: string): Promise<void> {
  // The change is made either way, and the list of changes still leads to it.
  const found = await api.journal({ kind, target }).catch(() => undefined);
  const entry = found?.entries.find(({ source }) => source === "api");
  if (entry) offerUndoOf(text, entry);
  else toast(text);
}

export function offerUndoOf(text: string, entry: JournalEntry): void {
  toastWithUndo(text, () => undo(entry.id));
}

async function undo(entry: number): Promise<void> {
  try {
    navigate(pageOf(await api.revert(entry, {})));
    toast("The change is undone.");
  } catch (refusal) {
    if (!hasStatus(refusal, 409)) throw refusal;
    toast(refusal.code === "spent" ? "It is undone already." : "There were other changes since.", "danger");
    navigate(`/changes/${entry}`);
  }
}
