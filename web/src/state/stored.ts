// This browser's storage. It can be off or full, and the page then works without remembering.

import { parseExact } from "../api/json";

const PREFIX = "skillwire.";

/** Even reading `localStorage` throws when storage is turned off, so it is looked up inside each `try`. */
type Place = "localStorage" | "sessionStorage";

export function readStored<Value>(name: string, place: Place = "localStorage"): Value | undefined {
  try {
    return parseExact<Value | null>(globalThis[place].getItem(PREFIX + name) ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}

/** Says whether the browser took it. `null` and `undefined` remove what was there. */
export function writeStored(name: string, value: unknown, place: Place = "localStorage"): boolean {
  const removing = value === undefined || value === null;
  try {
    if (removing) globalThis[place].removeItem(PREFIX + name);
    else globalThis[place].setItem(PREFIX + name, JSON.stringify(value));
    return true;
  } catch {
    return removing;
  }
}

/** The names that begin with `start`. */
export function storedNames(start: string): string[] {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX + start));
    return keys.map((key) => key.slice(PREFIX.length));
  } catch {
    return [];
  }
}

/** Calls back when another tab has changed something whose name begins with `start`. */
export function onChangedElsewhere(start: string, changed: (name: string) => void): void {
  addEventListener("storage", ({ key }) => {
    if (key?.startsWith(PREFIX + start)) changed(key.slice(PREFIX.length));
  });
}
