// Preferences of this browser. Storage can be off or full, and the page then works without remembering.

export function recall<Value>(name: string): Value | undefined {
  try {
    return JSON.parse(localStorage.getItem(`skillwire.${name}`) ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}

export function remember(name: string, value: unknown): void {
  try {
    localStorage.setItem(`skillwire.${name}`, JSON.stringify(value ?? null));
  } catch {
    // Nothing is lost but the preference.
  }
}

/** Calls back when another tab has changed the preference. */
export function onChangedElsewhere(name: string, changed: () => void): void {
  addEventListener("storage", ({ key }) => key === `skillwire.${name}` && changed());
}
