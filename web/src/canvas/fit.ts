import type { CSSProperties } from "react";

/** Tells the style sheet how long a name and its longest word are, so that it can size them to fit unbroken. */
export function lengthsOf(name: string): CSSProperties {
  const longest = name.split(/[\s-]/).reduce((most, word) => Math.max(most, word.length), 0);
  return { "--letters": name.length || 1, "--longest": longest + 1 } as CSSProperties;
}
