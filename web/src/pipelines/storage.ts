// Unsaved drafts, messages and pins, kept in the browser so that they outlive the page.
//
// Each tab keeps its draft of a pipeline under a key of its own, so that nothing that another tab does can end it.
// A tab that opens the pipeline takes a stored draft over. If the tab that wrote it is still open, it stores it again.

import type { FileInfo } from "../api/types.gen";
import { moveAttached, setAttached } from "../files/attached";
import { draftKeys, readDraft, writeDraft } from "../state/drafts";
import { readStored, storedNames, writeStored } from "../state/stored";
import { type Draft, restore, type Snapshot, snapshot } from "./model/draft";
import { isRecord, same } from "./model/values";

const PREFIX = "pipeline.";
const TAB = Math.random().toString(36).slice(2);
/** Unlike `TAB`, it outlasts a reload, which therefore comes back to its own draft. */
const WINDOW = readStored<string>("window", "sessionStorage") ?? TAB;
writeStored("window", WINDOW, "sessionStorage");

type Stored = Snapshot & { window: string; at: number };

const keyOf = (id: string, tab = TAB): string => `${PREFIX}${tab}.${id}`;
const idIn = (key: string): string => key.slice(key.indexOf(".", PREFIX.length) + 1);

// Version 0.1.0 kept one draft for all tabs.
for (const name of storedNames("draft.")) {
  const stored = readStored<object>(name);
  writeStored(name, null);
  writeDraft(keyOf(name.slice("draft.".length), "earlier"), { ...stored, window: "", at: 0 });
}

/** Null ends this tab's draft. */
export function storeDraft(id: string, draft: Draft | null): void {
  const stored: Stored | undefined = draft
    ? { ...snapshot(draft), window: WINDOW, at: Date.now() }
    : undefined;
  writeDraft(keyOf(id), stored);
}

export function hasOwnDraft(id: string): boolean {
  return readDraft(keyOf(id)) !== undefined;
}

/** This window's first, and then the newest. */
function storedOf(id: string): (Stored & { key: string })[] {
  const found = draftKeys(PREFIX).flatMap((key) => {
    const stored = idIn(key) === id ? readDraft<Stored>(key) : undefined;
    return stored ? { ...stored, key } : [];
  });
  return found.sort((a, b) => Number(b.window === WINDOW) - Number(a.window === WINDOW) || b.at - a.at);
}

export function storedDraft(id: string): Draft | null {
  return restore(storedOf(id)[0]);
}

/** Yields the stored drafts in order. Each one that is yielded leaves the storage, along with its duplicates. */
export function* takeDrafts(id: string): Generator<Draft> {
  for (let all = storedOf(id); all[0]; all = storedOf(id)) {
    const [first] = all;
    for (const { key, file, unparsed } of all)
      if (same([file, unparsed], [first.file, first.unparsed])) writeDraft(key, undefined);
    const draft = restore(first);
    if (draft) yield draft;
  }
}

export function dropDrafts(id: string): void {
  for (const { key } of storedOf(id)) writeDraft(key, undefined);
}

export function storedDraftIds(): string[] {
  return draftKeys(PREFIX).map(idIn);
}

/** The draft of the message under the board, which all tabs share. */
export const messageKey = (id: string): string => `pipeline-message.${id}`;

export function storeMessage(id: string, message: string): void {
  writeDraft(messageKey(id), message || undefined);
}

export function replaceMessage(id: string, message: string, files: readonly FileInfo[]): void {
  storeMessage(id, message);
  setAttached(messageKey(id), files);
}

export function moveMessage(from: string, to: string): void {
  storeMessage(to, storedMessage(from) || storedMessage(to));
  storeMessage(from, "");
  moveAttached(messageKey(from), messageKey(to));
}

export function storedMessage(id: string): string {
  return readDraft<string>(messageKey(id)) ?? "";
}

export const PINS = "pins.";

export function storePins(id: string, pins: ReadonlyMap<string, string>): boolean {
  // Writing back what another tab has stored could undo that tab's next change.
  if (same([...pins], [...storedPins(id)])) return true;
  return writeStored(PINS + id, pins.size > 0 ? Object.fromEntries(pins) : null);
}

export function storedPins(id: string): Map<string, string> {
  const stored = readStored(PINS + id);
  const entries = isRecord(stored) ? Object.entries(stored) : [];
  return new Map(
    entries.filter((entry): entry is [string, string] => typeof entry[1] === "string" && entry[1] !== ""),
  );
}
