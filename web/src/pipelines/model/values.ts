// Helpers for the JSON values of a pipeline file, in which an absent key and `undefined` mean the same.

import { errorText, parseJson } from "../../ui/errors";
import { firstRoundedNumber } from "./numbers";

/** Reads a map that is keyed by stage id, where `constructor` is an id like any other. */
export function own<T>(map: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return map && Object.hasOwn(map, key) ? map[key] : undefined;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Deep equality without regard to the order of keys. */
export function same(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => same(item, b[index]));
  }
  if (!isRecord(a) || !isRecord(b)) return false;
  return keysOf(a, b).every((key) => same(own(a, key), own(b, key)));
}

export function keysOf(...records: object[]): string[] {
  return [...new Set(records.flatMap((record) => Object.keys(record)))];
}

export type Change<T> = { [K in keyof T]?: T[K] | undefined };

/** A copy with the change applied. A key that is set to `undefined` is left out. */
export function patched<T extends object>(value: T, change: Change<T>): T {
  const copy: Change<T> = { ...value, ...change };
  for (const key in copy) if (copy[key] === undefined) delete copy[key];
  return copy as T;
}

export function readJson(text: string): { value: unknown } | { error: string } {
  try {
    const value = parseJson(text);
    const rounded = firstRoundedNumber(text);
    return rounded ? { error: `${rounded} would be rounded. Put it in quotes to keep it.` } : { value };
  } catch (error) {
    return { error: errorText(error) };
  }
}

/** The new entries, with the old value wherever it is equal. */
export function keepUnchanged<T>(
  before: ReadonlyMap<string, T> | undefined,
  entries: Iterable<[string, T]>,
): Map<string, T> {
  return new Map(
    [...entries].map(([key, value]) => {
      const old = before?.get(key);
      return [key, old !== undefined && same(old, value) ? old : value];
    }),
  );
}
