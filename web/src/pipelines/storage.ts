// Unsaved drafts and pins, kept in the browser so that they outlive the page.

import { recall } from "../state/stored";
import { type Draft, restore, snapshot } from "./model/draft";
import { isRecord } from "./model/values";

/** The prefix that `recall` expects. */
const PREFIX = "skillwire.";

/** Unlike a preference, this is work: it says when the browser refuses, as it does when its storage is full or off. */
function write(name: string, value: object | null): boolean {
  try {
    if (value === null) localStorage.removeItem(PREFIX + name);
    else localStorage.setItem(PREFIX + name, JSON.stringify(value));
    return true;
  } catch {
    return value === null;
  }
}

export function storeDraft(id: string, draft: Draft | null): boolean {
  return write(`draft.${id}`, draft && snapshot(draft));
}

export function storedDraft(id: string): Draft | null {
  return restore(recall(`draft.${id}`));
}

export function storedDraftIds(): string[] {
  const prefix = `${PREFIX}draft.`;
  try {
    return Object.keys(localStorage).flatMap((key) =>
      key.startsWith(prefix) ? key.slice(prefix.length) : [],
    );
  } catch {
    return [];
  }
}

export function storePins(id: string, pins: ReadonlyMap<string, string>): boolean {
  return write(`pins.${id}`, pins.size > 0 ? Object.fromEntries(pins) : null);
}

export function storedPins(id: string): Map<string, string> {
  const stored = recall(`pins.${id}`);
  const entries = isRecord(stored) ? Object.entries(stored) : [];
  return new Map(entries.filter((entry): entry is [string, string] => typeof entry[1] === "string"));
}
