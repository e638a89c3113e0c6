// Folds a run's events into what the page shows. Values are immutable, and what an event does not touch
// keeps its identity.

import type * as T from "../api/types.gen";
import { type Connection, hostsOf, withConnection } from "../sandbox/hosts";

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

export type RunView = {
  id: string;
  status: T.RunStatus;
  message: string;
  attachments: readonly T.FileInfo[];
  /** The files in the results of all its calls. */
  results: readonly T.FileInfo[];
  /** What it has done to files, by path. */
  changes: ReadonlyMap<string, T.FileChange>;
  conversation: string;
  agent: string;
  channel: string;
  pipeline: string | null;
  editor: T.EditorRun | null;
  routing: T.Routing | null;
  versions: readonly T.FileVersion[];
  /** In the order in which they started. */
  steps: ReadonlyMap<string, StepView>;
  /** Those that still wait. */
  approvals: readonly T.Approval[];
  /** The channels that were sent something, and why that failed if it did. */
  sent: readonly { channel: string; problem: string | null }[];
  output: string | null;
  error: string | null;
  usage: T.Usage;
  startedAt: number;
  endedAt: number | null;
  /** How many stored events it holds, which is the `n` of the next. */
  length: number;
};

export const NO_FILES: readonly T.FileInfo[] = [];
const NO_USAGE: T.Usage = { input_tokens: 0, output_tokens: 0 };

export function isActive(run: { status: T.RunStatus }): boolean {
  return run.status === "running" || run.status === "waiting";
}

/** What a run is listed by. A message may be files alone. */
export function messageLabel(run: { message: string; attachments?: readonly T.FileInfo[] }): string {
  return run.message || (run.attachments ?? []).map(({ name }) => name).join(", ");
}

export function isOpen({ status }: StepView | CallView): boolean {
  return status === "running" || status === "waiting" || status === "asked" || status === "paused";
}

/** Whether it stopped at a limit on its tool calls. It can go on from there. */
export function hitToolLimit({ cut }: StepView): boolean {
  return cut === "rounds" || cut === "repeats";
}

/** The run after all of `events`, or undefined when they do not begin with its start. */
export function foldRun(events: readonly T.RunRecord[]): RunView | undefined {
  return events.reduce<RunView | undefined>(applyToRun, undefined);
}

/** An event that the run holds already changes nothing, and nor does one that comes too early. */
export function applyToRun(run: RunView | undefined, event: T.RunRecord): RunView | undefined {
  if (!run) return event.type === "run.started" ? startRun(event) : undefined;
  if (event.n !== run.length) return run;
  return { ...run, ...changes(run, event), length: event.type === "token" ? run.length : run.length + 1 };
}

function startRun(event: Extract<T.RunRecord, { type: "run.started" }>): RunView {
  const { run: id, message, conversation, agent, channel, pipeline, editor, at: startedAt } = event;
  return {
    id,
    message,
    conversation,
    agent,
    channel,
    pipeline,
    editor,
    startedAt,
    attachments: event.files ?? NO_FILES,
    results: NO_FILES,
    changes: new Map(),
    status: "running",
    routing: null,
    versions: [],
    steps: new Map(),
    approvals: [],
    sent: [],
    output: null,
    error: null,
    usage: NO_USAGE,
    endedAt: null,
    length: 1,
  };
}

function changes(run: RunView, event: T.RunRecord): Partial<RunView> {
  switch (event.type) {
    case "run.sent":
      return { sent: [...run.sent, { channel: event.channel, problem: event.problem }] };
    case "run.routed":
      return { routing: event.routing, pipeline: event.routing.pipeline ?? run.pipeline };
    case "run.versions": {
      const files = [...run.versions, ...event.files].map(
        (file) => [`${file.kind}/${file.id}`, file] as const,
      );
      return { versions: [...new Map(files).values()] };
    }
    case "files.changed": {
      const changes = new Map(run.changes);
      for (const change of event.changes) {
        if (change.kind === "unchanged" && !change.file) changes.delete(change.path);
        else changes.set(change.path, change);
      }
      return { changes };
    }
    case "run.waiting":
      return { status: "waiting" };
    case "run.resumed":
      // A reply that was cut short is asked for again.
      return {
        status: "running",
        output: null,
        error: null,
        endedAt: null,
        steps: mapSteps(run, (step) =>
          step.status === "running" || step.status === "stopped"
            ? { ...step, text: "", unfinished: "" }
            : step,
        ),
      };
    case "run.finished": {
      const { status, output, error, usage, at } = event;
      const steps = mapSteps(run, (step) => (isOpen(step) ? closeStep(step, "stopped", at) : step));
      return { status, output, error, usage, steps, approvals: [], endedAt: at };
    }
    case "approval.requested": {
      const { approval } = event;
      const others = run.approvals.filter(({ id }) => id !== approval.id);
      const approvals = [...others, approval];
      return { approvals, steps: markWaiting(run, approval, approvals) };
    }
    case "approval.resolved": {
      const approval = run.approvals.find(({ id }) => id === event.id);
      if (!approval) return {};
      const approvals = run.approvals.filter((other) => other !== approval);
      return { approvals, steps: markWaiting(run, approval, approvals) };
    }
    case "tool.paused":
      // The answer can come before this does.
      if (!asksAboutHost(run.approvals, event.step)) return {};
      return {
        steps: mapSteps(run, (step) =>
          step.id === event.step ? changeCall(step, event, { status: "paused" }) : step,
        ),
      };
    case "step.reopened": {
      const isForgotten = (id: string): boolean => id === event.step || id.startsWith(`${event.step}/`);
      return event.afresh ? { steps: new Map([...run.steps].filter(([id]) => !isForgotten(id))) } : {};
    }
    default: {
      if (!("step" in event)) return {};
      const step = applyToStep(run.steps.get(event.step) ?? newStep(event.step, event.at), event);
      const usage = event.type === "model.called" ? add(run.usage, event.usage) : run.usage;
      const given = event.type === "tool.finished" && event.files;
      const results = given ? [...run.results, ...given] : run.results;
      return { steps: new Map(run.steps).set(step.id, step), usage, results };
    }
  }
}

function newStep(id: string, startedAt: number): StepView {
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
    text: "",
    port: null,
    usage: NO_USAGE,
    endedAt: null,
  };
}

function applyToStep(before: StepView, event: Extract<T.RunRecord, { step: string }>): StepView {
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
        ...(hitToolLimit(step)
          ? { attempt: step.attempt, calls: step.calls }
          : { attempt: step.attempt + 1 }),
      };
    }
    case "step.reopened":
    case "tool.requested":
    case "tool.paused":
    case "files.changed":
      return before;
    case "step.notice":
      return { ...before, notices: [...new Set([...before.notices, event.text])] };
    case "model.called":
      return { ...step, usage: add(step.usage, event.usage) };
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
function changeCall(step: StepView, event: CallEvent, change: Partial<CallView>): StepView {
  const index = step.calls.findLastIndex((call) => call.id === event.call);
  const before = step.calls[index] ?? newCall(event);
  const call = { ...before, tool: event.tool ?? before.tool, ...change };
  return { ...step, calls: index < 0 ? [...step.calls, call] : step.calls.with(index, call) };
}

function closeStep(step: StepView, status: StepState, endedAt: number): StepView {
  const calls = step.calls.map(
    (call): CallView => (isOpen(call) ? { ...call, status: "stopped", endedAt } : call),
  );
  return { ...step, status, calls, endedAt };
}

function asksAboutHost(approvals: readonly T.Approval[], step: string): boolean {
  return approvals.some((approval) => approval.step === step && hostsOf(approval.tool));
}

/** After `approval` has come or gone. `open` are those that wait now. */
function markWaiting(run: RunView, approval: T.Approval, open: readonly T.Approval[]): RunView["steps"] {
  let step = run.steps.get(approval.step);
  if (!step) return run.steps;
  const waits = open.includes(approval);
  const paused = asksAboutHost(open, step.id);
  const { call } = approval;
  // A question about a host has the host in the place of a call's id.
  if (hostsOf(approval.tool)) step = { ...step, calls: step.calls.map((it) => withPause(it, paused)) };
  else if (call !== null)
    step = changeCall(
      step,
      { ...approval, call, at: step.startedAt },
      { status: waits ? "waiting" : "asked" },
    );
  const waiting = waits || paused || step.calls.some(({ status }) => status === "waiting");
  return new Map(run.steps).set(step.id, { ...step, status: waiting ? "waiting" : "running", endedAt: null });
}

/** No event ends a pause, and none begins one for a call that only reads a background process. */
function withPause(call: CallView, paused: boolean): CallView {
  if (!paused) return call.status === "paused" ? { ...call, status: "running" } : call;
  return call.status === "running" && call.tool === "read_process" ? { ...call, status: "paused" } : call;
}

function mapSteps(run: RunView, change: (step: StepView) => StepView): RunView["steps"] {
  return new Map([...run.steps].map(([id, step]) => [id, change(step)]));
}

function add(a: T.Usage, b: T.Usage): T.Usage {
  return { input_tokens: a.input_tokens + b.input_tokens, output_tokens: a.output_tokens + b.output_tokens };
}

/** The steps that a person cares about: a first model call that only chose skills is left out. */
export function shownSteps(run: RunView): StepView[] {
  const steps = [...run.steps.values()];
  const chose = run.pipeline === null && steps.some((step) => step.id !== "route" && step.parent === null);
  return chose ? steps.filter((step) => step.id !== "route") : steps;
}
