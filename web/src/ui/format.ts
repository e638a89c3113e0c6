import { parseExact } from "../api/json";
import type { Usage } from "../api/types.gen";
import { totalTokens } from "../state/usage";

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  return `${Math.floor(ms / 60_000)} min ${Math.floor(ms / 1000) % 60} s`;
}

/** In the units that the server's messages use. */
export function fileSize(bytes: number): string {
  if (bytes < 1024) return count(bytes, "byte");
  return bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

/** Below a dollar it has two figures that count, since one reply often costs less than a cent. */
export function dollars(usd: number): string {
  const digits =
    usd > 0 && usd < 0.1 ? { maximumSignificantDigits: 2 } : { minimumFractionDigits: usd === 0 ? 0 : 2 };
  return usd.toLocaleString("en", { style: "currency", currency: "USD", ...digits });
}

/** The share of the input that came from the provider's cache. */
export function cachedShare({ input_tokens, cached_input_tokens = 0 }: Usage): string {
  return `${Math.floor((100 * cached_input_tokens) / Math.max(input_tokens, 1))}%`;
}

/** `known` is the cost of those of the tokens that have a price. */
export function cost({ cost_usd }: Usage, known = 0): string {
  if (typeof cost_usd === "number") return dollars(cost_usd);
  return known > 0 ? `over ${dollars(known)}` : "cost unknown";
}

/** The tokens, with their cached share and their cost. */
export function tokens(usage: Usage, known = 0): string {
  const total = totalTokens(usage);
  const cached = usage.cached_input_tokens && `${cachedShare(usage)} cached`;
  return [count(total, "token"), cached, total > 0 && cost(usage, known)].filter(Boolean).join(", ");
}

export function ago(at: number): string {
  const minutes = Math.floor((Date.now() - at) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h ago`;
  return new Date(at).toLocaleDateString(undefined, { dateStyle: "medium" });
}

export function dateAndTime(at: number): string {
  return new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** The name that tells a file from its neighbours: a SKILL.md comes with its folder. */
export function fileName(path: string): string {
  const parts = path.split(/[\\/]/);
  return parts.slice(parts.at(-1)?.toLowerCase() === "skill.md" ? -2 : -1).join("/");
}

/** Leaves a first word that is a name, such as `web_search` or `mcp:mail`, as it is. */
export function capitalised(text: string): string {
  return text.replace(/^\p{Ll}(?![\p{L}-]*[_:./]\w)/u, (first) => first.toUpperCase());
}

/** Indents JSON for reading, and leaves other text as it is. */
export function indentJson(text: string): string {
  try {
    return JSON.stringify(parseExact(text), null, 2);
  } catch {
    return text;
  }
}

/** Works on plain HTTP too, where `crypto.randomUUID` is absent. */
export function randomId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(12)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  ).join("");
}

/** Spells out the characters that do not show, or that reorder what follows, so that a command reads as it runs. */
export function showInvisible(text: string): string {
  return text.replace(/\r(?!\n)|[^\P{Cc}\t\n\r]|\p{Cf}/gu, (hidden) => {
    const code = hidden.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
    return `‹U+${code}›`;
  });
}
