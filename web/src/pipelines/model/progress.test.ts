import { expect, test } from "vitest";
import type { RunEvent, StepStatus } from "../../api/types.gen";
import { foldRun, type RunView } from "../../state/run";
import { INPUT, OUTPUT, wire } from "./graph";
import { carried, progressOf, stepsOf } from "./progress";

const usage = { input_tokens: 10, output_tokens: 1 };
const start = (step: string, parent: string | null = null): RunEvent => ({
  type: "step.started",
  step,
  parent,
  skill: null,
  input: "",
  call: null,
});
const end = (step: string, status: StepStatus, port: string | null = null): RunEvent => ({
  type: "step.finished",
  step,
  status,
  port,
  output: `from ${step}`,
});

function runOf(...events: RunEvent[]): RunView | undefined {
  const started: RunEvent = {
    type: "run.started",
    message: "hello",
    conversation: "c",
    agent: "default",
    channel: "api",
    pipeline: "p",
    skill: null,
    editor: null,
  };
  return foldRun([started, ...events].map((event, n) => ({ ...event, run: "r", n, at: n })));
}

test("a stage counts the steps inside it, and shows the one that is writing", () => {
  const run = runOf(
    start("each"),
    start("each/0", "each"),
    { type: "model.called", step: "each/0", model: "m", duration_ms: 1, usage, ok: true },
    end("each/0", "done"),
    start("each-2"),
    start("each/1", "each"),
    { type: "token", step: "each/1", text: "so far" },
  );
  expect(progressOf(stepsOf(run, "each"), "each")).toMatchObject({
    status: "running",
    text: "so far",
    usage,
    parts: [{ id: "each/0" }, { id: "each/1" }],
  });
});

test("a wire has text only when the run left by its way", () => {
  const run = runOf(
    start("pick"),
    end("pick", "done", "yes"),
    end("fetch", "failed", "error"),
    end("review", "done", "rejected"),
    end("gone", "skipped"),
    start("busy"),
  );
  const on = (from: string, way: string | null, to = "next"): string | null =>
    carried(run, wire({ from, way }, to));
  expect([
    on(INPUT, null, "pick"),
    on("pick", "yes"),
    on("pick", "no", OUTPUT),
    on("fetch", "error"),
    on("review", "rejected"),
  ]).toEqual(["hello", "from pick", "from pick", "from fetch", "from review"]);
  const untaken = [
    on(INPUT, null, "gone"),
    on("pick", "otherwise"),
    on("fetch", null),
    on("review", null),
    on("gone", null),
    on("busy", null),
  ];
  expect(untaken).toEqual(untaken.map(() => null));
});
