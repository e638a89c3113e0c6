// Folds a step's events into what the page shows of it.

import type * as T from "../api/types.gen";
import { type Connection, withConnection } from "../sandbox/hosts";
import { addUsage, NO_USAGE } from "./usage";

/** `paused`: its command waits for an answer about a host. `stopped`: the run ended while it was open. */
export type CallStatus =
  "asked" | "waiting" | "running" | "paused" | "done" | "failed" | "refused" | "stopped";
export type StepState = T.StepStatus | "running" | "waiting" | "stopped";

export type CallView = {
  id: string;
  run: string;
  step: string;
  tool: string;
  arguments: string;
  status: CallStatus;
  /** The result, or why the call was refused. */
  output: string;
  /** The images and other files in the result. */
  files: readonly T.FileInfo[];
  connections: readonly Connection[];
  /** What the model wrote before this call, when it is the first of its reply. */
  preface: string;
  startedAt: number;
  endedAt: number | null;
};

/** What happened between a step's calls. */
type Happening =
  | { kind: "message"; text: string; files: readonly T.FileInfo[] }
  | { kind: "answer"; text: string }
  | { kind: "compaction"; summary: T.Summary | null; tokensBefore: number; tokensAfter: number };

/** `n` is the number of its event, and `afterCalls` how many calls the step had by then. */
export type Aside = Happening & { n: number; afterCalls: number };

export type RequestView = Extract<T.RunRecord, { type: "model.called" }>;

export type StepView = {
  id: string;
  parent: string | null;
  skill: string | null;
  /** Skills that joined while it ran. */
  activated: readonly string[];
  input: string;
  /** The files that came with its input, and those that go on with its output. */
  filesIn: readonly T.FileInfo[];
  filesOut: readonly T.FileInfo[];
  /** What a person should know, such as that the model cannot see an image. */
  notices: readonly string[];
  setup: T.StepSetup | null;
  /** What context and memory strategies loaded, at its start and for skills that joined. */
  loaded: readonly T.Loaded[];
  status: StepState;
  /** Counted from 1. Calls and text are those of the latest attempt. */
  attempt: number;
  calls: readonly CallView[];
  /** These two are of all attempts. */
  asides: readonly Aside[];
  requests: readonly RequestView[];
  /** The reply that is streaming. Once the step has finished, its output or the cause of its failure. */
  text: string;
  /** What it had written of a reply when it failed or was stopped. */
  unfinished: string;
  /** The limit at which the reply stopped short. */
  cut: T.Cut | null;
  port: string | null;
  usage: T.Usage;
  startedAt: number;
  endedAt: number | null;
};

export const NO_FILES: readonly T.FileInfo[] = [];

export function isOpen({ status }: StepView | CallView): boolean {
  return status === "running" || status === "waiting" || status === "asked" || status === "paused";
}

/** Whether it stopped at a limit on its tool calls. It can go on from there. */
export function hitToolLimit({ cut }: StepView): boolean {
  return cut === "rounds" || cut === "repeats";
}

export function newStep(id: string, startedAt: number): StepView {
  return {
    id,
    startedAt,
    parent: null,
    skill: null,
    activated: [],
    loaded: [],
    cut: null,
    unfinished: "",
    input: "",
    filesIn: NO_FILES,
    filesOut: NO_FILES,
    notices: [],
    setup: null,
    status: "running",
    attempt: 0,
    calls: [],
    asides: [],
    requests: [],
    text: "",
    port: null,
    usage: NO_USAGE,
    endedAt: null,
  };
}

export function applyToStep(before: StepView, event: Extract<T.RunRecord, { step: string }>): StepView {
  const { at } = event;
  const step: StepView =
    before.status === "stopped" ? { ...before, status: "running", endedAt: null } : before;
  switch (event.type) {
    case "step.started": {
      const { parent, skill, input, call: setup } = event;
      return {
        ...newStep(step.id, at),
        parent,
        skill,
        input,
        filesIn: event.files ?? NO_FILES,
        notices: step.notices,
        setup,
        loaded: setup?.loaded ?? [],
        usage: step.usage,
        requests: step.requests,
        ...(hitToolLimit(step)
          ? { attempt: step.attempt, calls: step.calls, asides: step.asides }
          : { attempt: step.attempt + 1, asides: step.asides.map((aside) => ({ ...aside, afterCalls: 0 })) }),
      };
    }
    case "step.reopened":
    case "tool.requested":
    case "tool.paused":
    case "files.changed":
    case "step.asked_again":
    case "step.files_shown":
    case "step.tools_shown":
      return before;
    case "step.notice":
      return { ...before, notices: [...new Set([...before.notices, event.text])] };
    case "model.called":
      return { ...step, usage: addUsage(step.usage, event.usage), requests: [...step.requests, event] };
    case "step.steered":
      return withAside(step, event, { kind: "message", text: event.message, files: event.files });
    case "step.compacted": {
      const { summary, tokens_before: tokensBefore, tokens_after: tokensAfter } = event;
      return withAside(step, event, { kind: "compaction", summary, tokensBefore, tokensAfter });
    }
    case "token":
      return { ...step, text: step.text + event.text };
    case "step.reply_stopped":
      return { ...step, text: event.text, unfinished: event.text };
    case "step.replied": {
      const asked = event.calls.map((call, index) => ({
        ...newCall({ ...event, call: call.id, tool: call.name }),
        arguments: call.arguments,
        preface: index === 0 ? event.text : "",
      }));
      return { ...step, text: "", calls: [...step.calls, ...asked] };
    }
    case "tool.called":
      return changeCall(step, event, {
        status: "running",
        arguments: event.arguments,
        startedAt: at,
        endedAt: null,
      });
    case "tool.finished":
      return changeCall(step, event, {
        status: event.ok ? "done" : "failed",
        output: event.output,
        files: event.files ?? NO_FILES,
        endedAt: at,
      });
    case "tool.connected": {
      const earlier = step.calls.findLast(({ id }) => id === event.call)?.connections ?? [];
      return changeCall(step, event, { connections: withConnection(earlier, { ...event, times: 1 }) });
    }
    case "tool.refused":
      return changeCall(step, event, { status: "refused", output: event.reason, endedAt: at });
    case "skill.activated":
      return {
        ...step,
        activated: [...step.activated, event.skill],
        loaded: [...step.loaded, ...(event.loaded ?? [])],
      };
    case "step.finished": {
      const { status, output: text, port } = event;
      return {
        ...closeStep(step, status, at),
        text,
        port,
        cut: event.cut ?? null,
        filesOut: event.files ?? NO_FILES,
      };
    }
  }
}

export function withAside(step: StepView, { n }: { n: number }, what: Happening): StepView {
  return { ...step, asides: [...step.asides, { ...what, n, afterCalls: step.calls.length }] };
}

type CallEvent = { run: string; step: string; call: string; tool?: string; at: number };

function newCall({ run, step, call: id, tool = "", at: startedAt }: CallEvent): CallView {
  return {
    id,
    run,
    step,
    tool,
    startedAt,
    arguments: "",
    status: "asked",
    output: "",
    files: NO_FILES,
    connections: [],
    preface: "",
    endedAt: null,
  };
}

/** Some providers use one call id again in a later reply, so the latest call with the id is meant. */
export function changeCall(step: StepView, event: CallEvent, change: Partial<CallView>): StepView {
  const index = step.calls.findLastIndex((call) => call.id === event.call);
  const before = step.calls[index] ?? newCall(event);
  const call = { ...before, tool: event.tool ?? before.tool, ...change };
  return { ...step, calls: index < 0 ? [...step.calls, call] : step.calls.with(index, call) };
}

export function closeStep(step: StepView, status: StepState, endedAt: number): StepView {
  const calls = step.calls.map(
    (call): CallView => (isOpen(call) ? { ...call, status: "stopped", endedAt } : call),
  );
  return { ...step, status, calls, endedAt };
}
