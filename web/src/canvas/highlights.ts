// What the canvas highlights: runs, the skills that a typed message would reach, and the search's matches.

import { create } from "zustand";
import { isActive, type RunView } from "../state/run";
import { subscribe, useLive } from "../state/store";
import { type Trace, traceOf } from "./trace";

type Highlights = {
  trace: Trace;
  /** The stored run that the trace shows, if it is not live. */
  replaying?: string;
  /** Ids of the skills that the message being typed would probably reach, best first. */
  likely: readonly string[];
  /** Keys of the cards that the search and filters pick. Null when there is no filter. */
  matches: ReadonlySet<string> | null;
};

export const useHighlights = create<Highlights>(() => ({
  trace: traceOf([], []),
  likely: [],
  matches: null,
}));

/** A run that has ended stays lit this long, so that even an instant one can be seen. */
const AFTERGLOW_MS = 8000;
let afterglow: { run: string; timer: ReturnType<typeof setTimeout> } | undefined;
let replayed: RunView | undefined;
let queued = false;

function updateTrace(): void {
  if (queued) return;
  queued = true;
  queueMicrotask(() => {
    queued = false;
    const { runs, tools } = useLive.getState();
    const lit = [...runs.values()].filter((run) => isActive(run) || run.id === afterglow?.run);
    useHighlights.setState({ trace: traceOf(replayed ? [replayed] : lit, tools), replaying: replayed?.id });
  });
}

function keepLit(run: string | undefined): void {
  clearTimeout(afterglow?.timer);
  afterglow = run === undefined ? undefined : { run, timer: setTimeout(keepLit, AFTERGLOW_MS, undefined) };
  updateTrace();
}

/** Shows one moment of a stored run instead of the live ones, until it is called with nothing. */
export function replay(run?: RunView): void {
  replayed = run;
  updateTrace();
}

// Tokens light nothing new, so a streaming reply costs the canvas nothing.
subscribe((action) => {
  if (action.type === "run.finished") keepLit(action.run);
  else if (action.type === "run.started") keepLit(undefined);
  else if (
    action.type !== "token" &&
    ("n" in action || ["snapshot", "run.loaded", "conversation.removed"].includes(action.type))
  )
    updateTrace();
});
