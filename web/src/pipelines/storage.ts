// Unsaved drafts and pins, kept in the browser so that they outlive the page.

import { type Draft, restore, serialize } from "./model/draft";
import { isRecord, parseJson } from "./model/values";

const DRAFT = "skillwire.draft.";
const PINS = "skillwire.pins.";

/** False when the browser refuses, as it does when its storage is full. */
function write(key: string, value: string | null): boolean {
  try {
    if (value === null) localStorage.removeItem(key);
    else localStorage.setItem(key, value);
    return true;
  } catch {
    return false;
  }
}

export function storeDraft(id: string, draft: Draft | null): boolean {
  return write(DRAFT + id, draft && serialize(draft));
}

export function storedDraft(id: string): Draft | null {
  return restore(localStorage.getItem(DRAFT + id) ?? "");
}

export function storedDraftIds(): string[] {
  return Object.keys(localStorage).flatMap((key) => (key.startsWith(DRAFT) ? key.slice(DRAFT.length) : []));
}

export function storePins(id: string, pins: ReadonlyMap<string, string>): boolean {
  return write(PINS + id, pins.size > 0 ? JSON.stringify(Object.fromEntries(pins)) : null);
}

export function storedPins(id: string): Map<string, string> {
  const parsed = parseJson(localStorage.getItem(PINS + id) ?? "");
  const entries = "value" in parsed && isRecord(parsed.value) ? Object.entries(parsed.value) : [];
  return new Map(entries.filter((entry): entry is [string, string] => typeof entry[1] === "string"));
}
