// What fills the model's window, going by a conversation's last request.

import type { WindowUse } from "../api/types.gen";
import type { RunView } from "../state/run";
import type { Tone } from "../ui/kinds";

export const PARTS = [
  { key: "instructions", label: "Instructions", tone: "skill" },
  { key: "tools", label: "Tool descriptions", tone: "logic" },
  { key: "context", label: "Shortlist and loaded context", tone: "pipeline" },
  { key: "messages", label: "Messages", tone: "channel" },
  { key: "calls", label: "Calls and results", tone: "tool" },
] as const satisfies { key: keyof WindowUse; label: string; tone: Tone }[];

export function filled(window: WindowUse): number {
  return PARTS.reduce((total, { key }) => total + window[key], 0);
}

/** The parts are estimates, scaled to the provider's own count where it gave one. */
export function windowAfter(turns: readonly RunView[]): WindowUse | undefined {
  const steps = turns
    .filter(({ pipeline }) => pipeline === null)
    .flatMap(({ steps }) => [...steps.values()].filter(({ parent }) => parent === null));
  let summarisedTo: number | undefined;
  for (const step of steps.reverse()) {
    const last = step.requests.findLast(({ request, ok }) => ok && request && !request.summarising);
    if (!last?.request) {
      summarisedTo ??= step.asides.findLast((aside) => aside.kind === "compaction")?.tokensAfter;
      continue;
    }
    const { window } = last.request;
    const scale = last.usage.input_tokens / filled(window) || 1;
    const now =
      summarisedTo === undefined ? window : { ...window, context: 0, calls: 0, messages: summarisedTo };
    return { ...now, ...Object.fromEntries(PARTS.map(({ key }) => [key, Math.round(now[key] * scale)])) };
  }
  return undefined;
}
