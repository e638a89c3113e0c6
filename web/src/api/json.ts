// JSON whose whole numbers stay exact. An id such as Discord's is past what a JavaScript number holds.

/** The part of `JSON` that TypeScript's library does not describe yet. */
const raw = JSON as { rawJSON?: (text: string) => object; isRawJSON?: (value: unknown) => boolean };

const LONG_NUMBER = /(?<![\w".])\d{16,}(?![\w".])/;

function keepDigits(_: string, value: unknown, context?: { source?: string }): unknown {
  const source = context?.source ?? "";
  const isRounded = typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source);
  return (isRounded && raw.rawJSON?.(source)) || value;
}

/** A number that would be rounded becomes an object, which `JSON.stringify` writes with the same digits. */
export function parseExact<Value = unknown>(text: string): Value {
  // Parsing is several times slower with a reviver.
  return JSON.parse(text, LONG_NUMBER.test(text) ? keepDigits : undefined);
}

export function isExactNumber(value: unknown): boolean {
  return raw.isRawJSON?.(value) ?? false;
}
