// The one cache of what the page reads over HTTP. A component names what it reads, and `STALE_AFTER` says when
// that is read again. Only code that loads on demand imports this, which keeps the library out of the first load.

import { keepPreviousData, type Query, QueryClient, useQuery } from "@tanstack/react-query";
import { api } from "../api/client";
import { errorText } from "../ui/errors";
import type { Action } from "./reducer";
import { subscribe, useConnection } from "./store";

/** `focus` is a return to this tab. It stands in where the server sends no event for a change. */
type Cause = Action["type"] | "focus";

const RUN_STATUS = ["run.started", "run.routed", "run.waiting", "run.resumed", "run.finished"] as const;
const SKILL_FILES = ["skill.added", "skill.modified", "agents", "diagnostics"] as const;
const SCHEDULES = ["schedules.changed", "pipeline.changed", "pipeline.removed", ...RUN_STATUS] as const;

/** Each resource is named after its function in `api`. One with no causes never changes. */
const STALE_AFTER = {
  changes: ["files.changed", "run.finished", "run.undone"],
  checkSkill: ["tools"],
  config: ["schedules.changed", "channels", "tools", "status", "focus"],
  conversations: ["conversation.changed", "conversation.removed", "run.finished"],
  dependents: ["journal.added", "schedules.changed"],
  diff: ["files.changed"],
  directives: ["directives.changed", "journal.added"],
  environments: ["run.finished", "skill.removed", "focus"],
  exportRun: ["step.started", ...RUN_STATUS],
  journal: ["journal.added"],
  journalEntry: [],
  memories: ["run.finished", "conversation.removed", "focus"],
  people: ["people.changed", "channels"],
  preview: [],
  previewInstall: [],
  previewRevert: ["journal.added"],
  provenance: SKILL_FILES,
  runs: ["conversation.removed", ...RUN_STATUS],
  schedules: SCHEDULES,
  sentRequest: [],
  setupOffers: ["status"],
  skill: SKILL_FILES,
  skillFile: SKILL_FILES,
  skillKeys: ["focus"],
  skillNeeds: ["skill.modified", "run.finished", "focus"],
  skillUsage: ["run.finished"],
  spending: ["run.finished", "run.waiting", "status"],
  standingApprovals: ["approval.resolved", "conversation.removed", "focus"],
  tokens: ["focus"],
  webhooks: SCHEDULES,
} satisfies { [Name in keyof typeof api]?: readonly Cause[] };

type Resource = keyof typeof STALE_AFTER;
export type Key = readonly [Resource, ...unknown[]];

/** These can be large or many, and other runs do not change them. */
const OF_ONE_RUN: readonly unknown[] = ["exportRun", "changes", "diff"] satisfies Resource[];

/** Events within this time share one request. */
const BURST_MS = 50;

const cache = new QueryClient({
  defaultOptions: {
    queries: {
      staleTime: Number.POSITIVE_INFINITY,
      // What nothing shows is dropped, so that a form never opens on an old value.
      gcTime: 0,
      retry: false,
      // A server on this machine answers while the browser counts as offline.
      networkMode: "always",
      // Its copies would turn the exact numbers of `parseExact` into plain objects.
      structuralSharing: false,
    },
  },
});

const delay = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

async function reload(query: Query | undefined): Promise<void> {
  // An answer that is on its way may be from before the change. Cancelling it would starve a list on a busy server.
  await Promise.allSettled([query?.promise, delay(BURST_MS)]);
  await cache.invalidateQueries({ predicate: (other) => other === query }, { cancelRefetch: false });
}

function reloadWhere(isStale: (causes: readonly Cause[], query: Query) => boolean): void {
  for (const query of cache.getQueryCache().getAll())
    if (isStale(STALE_AFTER[query.queryKey[0] as Resource], query)) void reload(query);
}

subscribe((event) =>
  reloadWhere((causes, { queryKey: [resource, subject] }) => {
    // A snapshot means that any event may have been missed.
    if (event.type === "snapshot") return causes.length > 0;
    if (OF_ONE_RUN.includes(resource) && "run" in event && event.run !== subject) return false;
    return causes.includes(event.type);
  }),
);
addEventListener("focus", () => reloadWhere((causes) => causes.includes("focus")));
useConnection.subscribe((connection) => {
  if (connection === "live") reloadWhere((_, { state }) => state.status === "error");
});

/** While a new key loads, `value` is still that of the last one. */
export type Loaded<Value> = {
  value: Value | undefined;
  error: string | undefined;
  /** For after a change that no event reports. It resolves when the new value is there. */
  reload: () => Promise<void>;
};

/** `debounceMs` is for a key that changes with every keystroke. */
type Options = { enabled?: boolean; debounceMs?: number };

type Answer<Name extends Resource> = Awaited<ReturnType<(typeof api)[Name]>>;

/** Reads a resource with its function in `api`, as in `useResource("skillFile", path)`. */
export function useResource<Name extends Resource>(
  name: Name,
  argument?: Parameters<(typeof api)[Name]>[0],
  options?: Options,
): Loaded<Answer<Name>> {
  return useCached([name, argument], () => api[name](argument as never) as Promise<Answer<Name>>, options);
}

/** For a value that takes more than one call of `api`. It goes stale with the resource that its key starts with. */
export function useCached<Value>(
  queryKey: Key,
  read: () => Promise<Value>,
  { enabled, debounceMs }: Options = {},
): Loaded<Value> {
  async function queryFn({ signal }: { signal: AbortSignal }): Promise<Value> {
    if (debounceMs) await delay(debounceMs);
    signal.throwIfAborted();
    return read();
  }
  const { data, error } = useQuery({ queryKey, queryFn, enabled, placeholderData: keepPreviousData }, cache);
  return {
    value: data,
    error: error ? errorText(error) : undefined,
    reload: () => reload(cache.getQueryCache().find({ queryKey })),
  };
}
