// Holds the reducer's state, and lets each component subscribe to the part that it shows.

import { useEffect, useEffectEvent } from "react";
import { create } from "zustand";
import { api } from "../api/client";
import { type Connection, openSocket } from "../api/socket";
import type { PipelineInfo, SkillInfo } from "../api/types.gen";
import { type Action, EMPTY, forgetOldRuns, reduce, type State } from "./reducer";
import type { RunView } from "./run";

/** A selector must return a part of the state as it is, or else be wrapped in zustand's `useShallow`. */
export const useLive = create<State>(() => EMPTY);
export const useConnection = create<Connection>(() => "connecting");

const listeners = new Set<(action: Action) => void>();
/** How many components show each run. */
const viewers = new Map<string, number>();
/** Runs that are being fetched, and whether another event has come meanwhile. */
const fetching = new Map<string, { outdated: boolean }>();

export function connect(): void {
  openSocket(dispatch, (connection) => useConnection.setState(connection, true));
}

export function dispatch(actions: readonly Action[]): void {
  const state = forgetOldRuns(reduce(useLive.getState(), actions), (id) => viewers.has(id));
  useLive.setState(state, true);
  for (const action of actions) {
    for (const listener of listeners) listener(action);
    if (action.type === "snapshot") {
      for (const id of viewers.keys()) if (!state.runs.has(id)) void fetchRun(id);
    } else if ("n" in action) {
      // Fetches a run whose earlier events are missing, as when an old one is resumed.
      const needed = action.type === "token" ? action.n : action.n + 1;
      if ((state.runs.get(action.run)?.length ?? 0) < needed) void fetchRun(action.run);
    }
  }
}

async function fetchRun(id: string): Promise<void> {
  const pending = fetching.get(id);
  if (pending) {
    pending.outdated = true;
    return;
  }
  const fetch = { outdated: false };
  fetching.set(id, fetch);
  // After a failure the run stays absent, and the next snapshot tries again.
  const detail = await api.run(id).catch(() => undefined);
  fetching.delete(id);
  if (detail) dispatch([{ type: "run.loaded", detail }]);
  if (fetch.outdated) await fetchRun(id);
}

/** Calls `listener` for every event, after the state has changed. A `snapshot` means that some may be missed. */
export function subscribe(listener: (action: Action) => void): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** `subscribe`, for as long as the component lives. */
export function useEvents(listener: (action: Action) => void): void {
  const notify = useEffectEvent(listener);
  useEffect(() => subscribe((action) => notify(action)), []);
}

/** Keeps a run in the state while the component lives, and fetches it if needed. It causes no render. */
export function useKeptRun(id: string | undefined): void {
  useEffect(() => {
    if (id === undefined) return;
    viewers.set(id, (viewers.get(id) ?? 0) + 1);
    if (!useLive.getState().runs.has(id) && !fetching.has(id)) void fetchRun(id);
    return () => {
      const left = (viewers.get(id) ?? 1) - 1;
      if (left > 0) viewers.set(id, left);
      else viewers.delete(id);
    };
  }, [id]);
}

/** Renders again for every token. For less, use `useKeptRun` with a narrower selector. */
export function useRun(id: string | undefined): RunView | undefined {
  useKeptRun(id);
  return useLive((state) => (id === undefined ? undefined : state.runs.get(id)));
}

export function useSkill(id: string | null | undefined): SkillInfo | undefined {
  return useLive((state) => (id ? state.skills.get(id) : undefined));
}

export function usePipeline(id: string | null | undefined): PipelineInfo | undefined {
  return useLive((state) => (id ? state.pipelines.get(id) : undefined));
}
