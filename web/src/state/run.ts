// Folds a run's events into what the page shows. Values are immutable, and what an event does not touch
// keeps its identity.

import type * as T from "../api/types.gen";
import { hostsOf } from "../sandbox/hosts";
import {
  applyToStep,
  type CallView,
  changeCall,
  closeStep,
  isOpen,
  NO_FILES,
  newStep,
  type StepView,
  withAside,
} from "./step";
import { addUsage, NO_USAGE } from "./usage";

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
  /** It was sent without the skill of the turn before it. */
  leftSkill: boolean;
  /** The turn that its message has joined, which shows it. */
  joined: string | null;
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

export function isActive(run: { status: T.RunStatus }): boolean {
  return run.status === "running" || run.status === "waiting";
}

/** What a run is listed by. A message may be files alone. */
export function messageLabel(run: { message: string; attachments?: readonly T.FileInfo[] }): string {
  return run.message || (run.attachments ?? []).map(({ name }) => name).join(", ");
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
    leftSkill: event.leave_skill ?? false,
    joined: null,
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
    case "run.joined":
      return { joined: event.into };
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
      const steps = markWaiting(run, approval, approvals);
      const step = steps.get(approval.step);
      const { text, decision } = event.decision;
      if (!step || approval.kind !== "question" || decision !== "approve" || !text)
        return { approvals, steps };
      return {
        approvals,
        steps: new Map(steps).set(step.id, withAside(step, event, { kind: "answer", text })),
      };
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
      const usage = event.type === "model.called" ? addUsage(run.usage, event.usage) : run.usage;
      const given = event.type === "tool.finished" && event.files;
      const results = given ? [...run.results, ...given] : run.results;
      return { steps: new Map(run.steps).set(step.id, step), usage, results };
    }
  }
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

/** The steps that a person cares about: a first model call that only chose skills is left out. */
export function shownSteps(run: RunView): StepView[] {
  const steps = [...run.steps.values()];
  const chose = run.pipeline === null && steps.some((step) => step.id !== "route" && step.parent === null);
  return chose ? steps.filter((step) => step.id !== "route") : steps;
}
