// Text that was typed and is not yet sent or saved. It is kept in the browser, where every tab sees the same.

import { create } from "zustand";
import { toast } from "../ui/toasts";
import { onChangedElsewhere, readStored, storedNames, writeStored } from "./stored";

const PREFIX = "typed.";

/** The drafts that this tab has read or written. Each keeps its identity until it changes. */
const cached = new Map<string, unknown>();
/** The drafts that only this tab has: secrets, and what the browser refused to store. */
const unstored = new Set<string>();
const useChanges = create<number>(() => 0);

function notifyReaders(): void {
  useChanges.setState((count) => count + 1, true);
}

export function readDraft<Value>(key: string): Value | undefined {
  if (!cached.has(key)) cached.set(key, readStored(PREFIX + key));
  return cached.get(key) as Value | undefined;
}

/** A `secret` may hold a key or a password. It is never stored, so it lasts only as long as the tab. */
type Options = { secret?: boolean };

/** An address with a login or a query may hold a key. */
export const mayHoldKey = (address: string): boolean => /(?:^|\/\/)(?!git@)[^/]*@|\?/.test(address);

/** `undefined` ends the draft. */
export function writeDraft(key: string, value: unknown, { secret = false }: Options = {}): void {
  const wasStored = !unstored.has(key);
  // A text can turn secret while it is typed, and its beginning must then leave the storage.
  const stored = writeStored(PREFIX + key, secret ? undefined : value) && !secret;
  cached.set(key, value);
  if (stored || value === undefined) unstored.delete(key);
  else unstored.add(key);
  if (!secret && wasStored && unstored.has(key))
    toast(
      "The browser's storage is full or turned off. What you type lasts only while this tab is open.",
      "danger",
    );
  notifyReaders();
}

/** Like `useState`, for what a person types. The value is JSON, and `undefined` while there is no draft. */
export function useDraft<Value>(
  key: string,
  options?: Options,
): [Value | undefined, (value: Value | undefined) => void] {
  const value = useChanges(() => readDraft<Value>(key));
  return [value, (next) => writeDraft(key, next, options)];
}

export function draftKeys(prefix: string): string[] {
  const stored = storedNames(PREFIX).map((name) => name.slice(PREFIX.length));
  return [...new Set([...stored, ...unstored])].filter((key) => key.startsWith(prefix));
}

/** Where `setAside` keeps the drafts of `key`, oldest first. */
export const asideKey = (key: string): string => `aside.${key}`;

/** Ends a draft on behalf of a control such as "Start over". `SetAside` offers it back. */
export function setAside(key: string): void {
  const draft = readDraft(key);
  if (draft === undefined) return;
  const earlier = readDraft<unknown[]>(asideKey(key)) ?? [];
  writeDraft(key, undefined);
  writeDraft(asideKey(key), [...earlier, draft]);
}

/** Follows what other tabs type, and asks before the only copy of a draft is closed. */
export function watchDrafts(): void {
  onChangedElsewhere(PREFIX, (name) => {
    const key = name.slice(PREFIX.length);
    if (!unstored.has(key) && cached.delete(key)) notifyReaders();
  });
  addEventListener("beforeunload", (event) => {
    if (unstored.size > 0) event.preventDefault();
  });
}
