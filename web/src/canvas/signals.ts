// What the rest of the page asks the canvas to show.

import { create } from "zustand";
import { isActive, type RunView } from "../state/run";
import { subscribe, useLive } from "../state/store";
import { type Trace, traceOf } from "./trace";

type Signals = {
  trace: Trace;
  /** The stored run that the trace shows, if it is not live. */
  replaying?: string;
  /** Ids of the skills that the message being typed would probably reach, best first. */
  likely: readonly string[];
  /** Keys of the cards that the search and filters pick. Null when there is no filter. */
  matches: ReadonlySet<string> | null;
};

export const useSignals = create<Signals>(() => ({ trace: traceOf([], []), likely: [], matches: null }));

/** A run that has ended stays lit this long, so that even an instant one can be seen. */
const AFTERGLOW_MS = 8000;
let afterglow: { run: string; timer: ReturnType<typeof setTimeout> } | undefined;
let replayed: RunView | undefined;
let queued = false;

function retrace(): void {
  if (queued) return;
  queued = true;
  queueMicrotask(() => {
    queued = false;
    const { runs, tools } = useLive.getState();
    const lit = [...runs.values()].filter((run) => isActive(run) || run.id === afterglow?.run);
    useSignals.setState({ trace: traceOf(replayed ? [replayed] : lit, tools), replaying: replayed?.id });
  });
}

function glow(run: string | undefined): void {
  clearTimeout(afterglow?.timer);
  afterglow = run === undefined ? undefined : { run, timer: setTimeout(glow, AFTERGLOW_MS, undefined) };
  retrace();
}

/** Shows one moment of a stored run instead of the live ones, until it is called with nothing. */
export function replay(run?: RunView): void {
  replayed = run;
  retrace();
}

// Tokens light nothing new, so a streaming reply costs the canvas nothing.
subscribe((action) => {
  if (action.type === "run.finished") glow(action.run);
  else if (action.type === "run.started") glow(undefined);
  else if (
    action.type !== "token" &&
    ("n" in action || ["snapshot", "run.loaded", "conversation.removed"].includes(action.type))
  )
    retrace();
});
