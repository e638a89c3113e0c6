import fc from "fast-check";
import { expect, test } from "vitest";
import type { Approval, RunDetail, RunEvent, RunRecord, Snapshot } from "../api/types.gen";
import { type Action, EMPTY, forgetOldRuns, reduce, type State } from "./reducer";
import { foldRun } from "./run";

const usage = { input_tokens: 10, output_tokens: 1 };
const write = { step: "1", call: "a", tool: "write_file" };
const approval: Approval = {
  ...write,
  id: "ask",
  run: "r",
  kind: "call",
  skill: "coder",
  conversation: "c",
  options: [],
  preview: { title: "Write x", format: "diff", text: "+x" },
};
const START: RunEvent = {
  type: "run.started",
  message: "hi",
  conversation: "c",
  agent: "default",
  channel: "web",
  pipeline: null,
  skill: null,
  editor: null,
};
const STEP: RunEvent = {
  type: "step.started",
  step: "1",
  parent: null,
  skill: "coder",
  input: "hi",
  call: null,
};
const ASK: RunEvent = {
  type: "step.replied",
  step: "1",
  text: "Let me write.",
  calls: [{ id: "a", name: "write_file", arguments: "{}" }],
};
const CALLED: RunEvent = { type: "model.called", step: "1", model: "m", duration_ms: 1, usage, ok: true };
const END: RunEvent = { type: "run.finished", status: "cancelled", output: null, error: null, usage };
const token = (text: string): RunEvent => ({ type: "token", step: "1", text });

const STORY: RunEvent[] = [
  START,
  STEP,
  token("Let me"),
  ASK,
  { type: "approval.requested", approval },
  { type: "run.waiting" },
  { type: "approval.resolved", id: "ask", decision: { decision: "approve" } },
  { type: "run.resumed" },
  { type: "tool.called", ...write, arguments: "{}", effects: true },
  { type: "tool.finished", ...write, output: "Written", ok: true },
  token("All "),
  token("done"),
  { type: "step.finished", step: "1", status: "done", output: "All done.", port: null },
  { type: "run.finished", status: "done", output: "All done.", error: null, usage },
];

function recorded(events: RunEvent[], run = "r"): RunRecord[] {
  let n = 0;
  return events.map((event, at) => ({ ...event, run, at, n: event.type === "token" ? n : n++ }));
}

function snapshotAfter(events: RunRecord[]): Action {
  const unanswered = foldRun(events)?.approvals ?? [];
  const lists = {
    skills: [],
    diagnostics: [],
    tests: [],
    commands: [],
    pipelines: [],
    tools: [],
    channels: [],
    progress: [],
  };
  const runs = events.length > 0 ? [{ events } as RunDetail] : [];
  return { type: "snapshot", ...lists, status: {} as Snapshot["status"], approvals: [...unanswered], runs };
}

const upTo = (count: number): State => reduce(EMPTY, recorded(STORY).slice(0, count));

test("a step and its run count the tokens of every model call", () => {
  const run = foldRun(recorded([START, STEP, CALLED, ASK, CALLED]));
  expect([run?.usage.input_tokens, run?.steps.get("1")?.usage.input_tokens]).toEqual([20, 20]);
});

test("a run folds into steps, calls, text and times", () => {
  expect(upTo(6).approvals.get("ask")).toEqual(approval);
  expect(upTo(6).runs.get("r")?.steps.get("1")).toMatchObject({
    status: "waiting",
    text: "",
    calls: [{ status: "waiting" }],
  });
  expect(upTo(12).runs.get("r")?.steps.get("1")).toMatchObject({ status: "running", text: "All done" });
  expect(upTo(14).approvals.size).toBe(0);
  expect(upTo(14).runs.get("r")?.steps.get("1")).toMatchObject({
    ...{ status: "done", text: "All done.", startedAt: 1, endedAt: 12 },
    calls: [{ status: "done", preface: "Let me write.", output: "Written", startedAt: 8, endedAt: 9 }],
  });
});

test("a token changes nothing but its run", () => {
  const before = upTo(11);
  const { runs, ...rest } = reduce(before, recorded(STORY).slice(11, 12));
  expect(runs).not.toBe(before.runs);
  for (const [name, part] of Object.entries(rest)) expect(part, name).toBe(before[name as keyof State]);
  expect(before.runs.get("r")?.steps.get("1")?.text).toBe("All ");
});

test("the end of a run stops what is open and withdraws its approvals", () => {
  const state = reduce(EMPTY, recorded([...STORY.slice(0, 6), END]));
  expect(state.approvals.size).toBe(0);
  expect(state.runs.get("r")?.steps.get("1")).toMatchObject({
    status: "stopped",
    calls: [{ status: "stopped" }],
  });
});

test("a retry starts its step afresh, and a repeated call id is a new call", () => {
  const refused: RunEvent = { type: "tool.refused", ...write, reason: "No" };
  const calls = foldRun(recorded([START, STEP, ASK, refused, ASK]))?.steps.get("1")?.calls;
  expect(calls?.map(({ status }) => status)).toEqual(["refused", "asked"]);
  expect(foldRun(recorded([START, STEP, ASK, token("x"), STEP]))?.steps.get("1")).toMatchObject({
    attempt: 2,
    text: "",
    calls: [],
  });
});

test("a client that reconnects ends in the same state as one that never left", () => {
  const events = recorded(STORY);
  const cut = fc.nat(events.length);
  const holds = fc.property(fc.tuple(cut, cut, cut, cut), (cuts) => {
    const [left = 0, repeatFrom = 0, back = 0, now = 0] = cuts.toSorted((a, b) => a - b);
    const repeated = events.slice(repeatFrom, back).filter(({ type }) => type !== "token");
    const state = reduce(upTo(left), [
      snapshotAfter(events.slice(0, back)),
      ...repeated,
      ...events.slice(back, now),
    ]);
    expect([state.runs, state.approvals]).toEqual([upTo(now).runs, upTo(now).approvals]);
  });
  fc.assert(holds, { seed: 7, numRuns: 300 });
});

test("a slow fetch never sets a run back", () => {
  const detail = { events: recorded(STORY).slice(0, 5) } as RunDetail;
  expect(reduce(upTo(14), [{ type: "run.loaded", detail }])).toEqual(upTo(14));
});

test("a thousand runs leave only the recent, the active and the shown", () => {
  let state = reduce(EMPTY, recorded([START], "active"));
  for (let index = 0; index < 1000; index++) {
    state = forgetOldRuns(reduce(state, recorded([START, END], `r${index}`)), (id) => id === "r3");
  }
  expect([...state.runs.keys()].slice(0, 3)).toEqual(["active", "r3", "r900"]);
  expect(state.runs.size).toBe(102);
});

test("a question about a host pauses the call that runs, and is no call itself", () => {
  const host = "private-host:nas.example.test";
  const asked: RunEvent = { type: "approval.requested", approval: { ...approval, tool: host, call: host } };
  const paused: RunEvent = { type: "tool.paused", step: "1", call: "a" };
  const answered: RunEvent = { type: "approval.resolved", id: "ask", decision: { decision: "approve" } };
  function after(tool: string, ...events: RunEvent[]): unknown[] {
    const called: RunEvent = { type: "tool.called", ...write, tool, arguments: "{}", effects: true };
    const step = foldRun(recorded([START, STEP, called, ...events]))?.steps.get("1");
    return [step?.status, step?.calls.map(({ status }) => status)];
  }
  expect(after("run_command", asked, paused)).toEqual(["waiting", ["paused"]]);
  expect(after("read_process", asked)).toEqual(["waiting", ["paused"]]);
  expect(after("run_command", asked, paused, answered)).toEqual(["running", ["running"]]);
  expect(after("run_command", asked, answered, paused)).toEqual(["running", ["running"]]);
  expect(after("run_command", asked, paused, END)).toEqual(["stopped", ["stopped"]]);
});
