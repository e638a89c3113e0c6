import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import type { PipelineInfo, RunExport } from "../src/api/types.gen";
import { Board, CHAIN, openBoard, skillFile, stepOf } from "./board";
import { expectAttribute, expectText, gate, openApp, say, visit } from "./harness";
import { listen, type Recorded } from "./model";

test("researcher, planner and coder are wired by dragging, and each runs with only its own tools", async () => {
  const planning = gate();
  const skillOf = ({ system }: Recorded): string =>
    system.includes("careful programmer")
      ? "coder"
      : system.includes("You plan work")
        ? "planner"
        : "researcher";
  const write = (path: string) => ({
    calls: [{ name: "write_file", arguments: { path, content: "hello" } }],
  });
  // With a search service, the researcher has both of its tools.
  const searcher = createServer((_, response) => response.end('{"results":[]}'));
  onTestFinished(() => void searcher.close());
  const { page, server, model } = await openApp({
    config: `web: { search: { provider: searxng, url: "http://127.0.0.1:${await listen(searcher)}" } }`,
    script(request) {
      const skill = skillOf(request);
      if (skill === "planner") return { text: ["Step one", planning.opened, ", step two."] };
      if (request.toolResults.length === 0) return write(`${skill}.txt`);
      return { text: skill === "coder" ? "The code is written." : "The findings." };
    },
  });
  await page.getByRole("link", { name: "Pipeline", exact: true }).click();
  await page.getByRole("button", { name: "New pipeline" }).click();
  await page.getByLabel("Name").fill("From scratch");
  await page.keyboard.press("Enter");
  const board = new Board(page);
  await board.ready();

  for (const [skill, across] of [
    ["researcher", 0.26],
    ["planner", 0.5],
    ["coder", 0.74],
  ] as const) {
    await board.dropFromPalette(skill, await board.pointIn(board.area, across, 0.2));
  }
  await board.wire("Input", "researcher");
  await board.wire("researcher", "planner");
  await board.wire("planner", "coder");
  await board.wire("coder", "Output");
  await board.expectWires("$input>researcher", "researcher>planner", "planner>coder", "coder>$output");
  await expectText(board.node("researcher"), "web_fetch");
  await expectText(board.node("planner"), "No tools");
  await board.save();
  expect(server.read("pipelines/from-scratch.yaml")).toContain(
    "{ id: coder, skill: coder, after: [planner] }",
  );

  await board.run("Add a greeting");
  await expectText(board.node("researcher"), "Refused write_file");
  await expectText(board.node("planner"), "Step one");
  await board.expectStages({ researcher: "done", planner: "running", coder: null });
  await expectText(page.getByLabel("Text on researcher → planner"), "The findings.");
  await expectText(board.node("researcher"), "300 tokens");
  planning.open();
  await board.expectStages({ coder: "waiting" });
  expect(existsSync(server.path("workspace/coder.txt"))).toBe(false);
  await board.inspector.getByRole("button", { name: "Approve", exact: true }).click();
  await board.expectRun("Done");
  await expectText(board.inspector.getByRole("region", { name: "Result" }), "The code is written.");

  const { grants } = await server.api<PipelineInfo>("GET", "/pipelines/from-scratch");
  expect(grants.researcher?.tools.toSorted()).toEqual(["web_fetch", "web_search"]);
  expect(grants.planner?.tools).toEqual([]);
  expect(grants.coder?.tools).toContain("write_file");
  expect(grants.coder?.tools.filter((tool) => tool.startsWith("web_"))).toEqual([]);
  for (const request of model.requests) expect(request.tools).toEqual(grants[skillOf(request)]?.tools);
  expect(model.requests.map((request) => `${skillOf(request)}: ${request.lastUser}`)).toEqual([
    "researcher: Add a greeting",
    "researcher: Add a greeting",
    "planner: The findings.",
    "coder: Step one, step two.",
    "coder: Step one, step two.",
  ]);
  expect(existsSync(server.path("workspace/researcher.txt"))).toBe(false);
  expect(server.read("workspace/coder.txt")).toBe("hello");
});

test("a pipeline is broken, fixed, run, and resumed with a corrected skill", async () => {
  const { page, server, model, board } = await openBoard(CHAIN, {
    expectedErrors: /422/,
    script: (request) =>
      stepOf(request) === "second" && !request.system.includes("Corrected")
        ? { status: 400, text: "That prompt is no good." }
        : { text: `${stepOf(request)}(${request.lastUser})` },
  });
  await board.select("b");
  await board.field("Skill").fill("secnod");
  await expectText(board.node("b"), /no skill secnod/);
  await board.field("Skill").fill("second");
  await board.field("Template").fill("{{c}}");
  await expectText(board.node("b"), "does not come before this one");
  await board.run("go");
  await page.getByRole("button", { name: "Dismiss" }).waitFor();
  expect([server.read("pipelines/flow.yaml"), model.requests]).toEqual([CHAIN, []]);

  await board.field("Template").fill("");
  await board.inspector.getByRole("button", { name: "Insert {{a}}" }).click();
  await page.keyboard.type("!");
  await expectAttribute(board.node("b"), "data-problem", null);
  await board.run("go");
  await board.expectRun("Failed");
  await board.expectStages({ a: "done", b: "failed", c: null });
  await expectText(board.inspector, "That prompt is no good.");

  server.write("skills/second.yaml", skillFile("second", "Corrected."));
  await board.runBar.getByLabel("Use the corrected files").waitFor();
  await board.runBar.getByRole("button", { name: "Resume" }).click();
  await board.expectRun("Done");
  await expectText(board.inspector, "third(second(first(go)!))");
  expect(model.requests.map(stepOf)).toEqual(["first", "second", "second", "third"]);

  const download = page.waitForEvent("download");
  await board.inspector.getByRole("link", { name: "Export" }).click();
  const exported: RunExport = JSON.parse(readFileSync(await (await download).path(), "utf8"));
  expect(Object.values(exported.texts)).toContain(skillFile("second", "Corrected."));

  server.remove("skills/third.yaml");
  await expectText(board.node("c"), /no skill third/);
});

test("one stage runs alone, the rest from there, and a pin holds only in the editor", async () => {
  const { page, server, model, board } = await openBoard(CHAIN);
  const asked = (): string[] =>
    model.requests.splice(0).map((request) => `${stepOf(request)} ${request.lastUser}`);
  await board.run("go");
  await board.expectRun("Done");
  asked();

  await board.select("b");
  await board.area.getByRole("button", { name: "Run this stage" }).click();
  await board.expectStages({ a: "reused", b: "done", c: "skipped" });
  expect(asked()).toEqual(["second first(go)"]);

  await page.keyboard.press("Shift+R");
  await board.expectStages({ c: "done" });
  expect(asked()).toEqual(["second first(go)", "third second(first(go))"]);

  // The run on the board has then left b out, and c still gets b's last output.
  await board.select("a");
  await page.keyboard.press("r");
  await board.expectStages({ b: "skipped", a: "done" });
  await board.select("c");
  await page.keyboard.press("r");
  await board.expectStages({ c: "done" });
  expect(asked()).toEqual(["first go", "third second(first(go))"]);

  await board.select("b");
  await page.keyboard.press("p");
  expect(await board.field("Pinned output").inputValue()).toBe("second(first(go))");
  await board.field("Pinned output").fill("pinned");
  await board.run("again");
  await expectText(board.inspector, "third(pinned)");
  expect(asked()).not.toContain("second first(again)");

  await server.api("POST", "/runs", { message: "outside", pipeline: "flow", wait: true });
  await expectText(board.inspector, "third(second(first(outside)))");
  await board.inspector.getByRole("region", { name: "Runs" }).getByRole("button", { name: "again" }).click();
  await board.expectStages({ b: "reused" });
});

test("a run from elsewhere shows live, and can be cancelled and resumed", async () => {
  const held = gate();
  const { server, model, board } = await openBoard(CHAIN, {
    script: (request) => ({
      text: stepOf(request) === "second" ? ["Half", held.opened, " and half"] : "Fine",
    }),
  });
  await server.api("POST", "/runs", { message: "go", pipeline: "flow" });
  await expectText(board.node("b"), "Half");
  await board.runBar.getByRole("button", { name: "Cancel" }).click();
  await board.expectRun("Cancelled");
  held.open();
  await board.runBar.getByRole("button", { name: "Resume" }).click();
  await board.expectRun("Done");
  await expectText(board.node("b"), /\nHalf and half\n/);
  expect(model.requests.map(stepOf)).toEqual(["first", "second", "second", "third"]);
});

test("one click puts an approval before a stage that web text reaches, and the approval outlives a crash", async () => {
  const yaml =
    "stages:\n  - { id: look, skill: researcher }\n  - { id: code, skill: coder, after: [look] }\n";
  const { page, server, model, board } = await openBoard(yaml, {
    script: () => ({ text: "From the web" }),
    expectedErrors: /WebSocket|net::ERR_/,
  });
  await board.node("code").getByRole("button", { name: "Add an approval" }).click();
  await board.expectWires("$input>look", "look>review", "review>code", "code>$output");
  await expect.poll(() => board.node("code").innerText()).not.toContain("approval");
  await board.run("go");
  await board.expectRun("Waiting");

  await server.stop();
  await server.start();
  await page.reload();
  await board.expectStages({ look: "done", review: "waiting" });
  await board.runBar.getByRole("button", { name: "Review" }).click();
  await board.inspector.getByLabel("Text to review").fill("As I edited it");
  await board.inspector.getByRole("button", { name: /^Approve/ }).click();
  await board.expectRun("Done");
  expect(model.requests.map(({ lastUser }) => lastUser)).toEqual(["go", "As I edited it"]);
});

test("ways out are wired from their handles, and a run takes only one", async () => {
  const yaml = `stages:
  - { id: sort, branch: { cases: [{ label: match, when: { contains: x } }] } }
  - { id: a, skill: first }
  - { id: b, skill: second }
  - { id: rescue, skill: third }
layout: { sort: [0, 0], a: [320, -160], b: [320, 160], rescue: [640, -80] }
`;
  const { page, board } = await openBoard(yaml, {
    script: (request) =>
      stepOf(request) === "first" ? { status: 400, text: "Out of order" } : { text: request.lastUser },
  });
  await board.wire("sort", "a", "match");
  await board.wire("sort", "b", "otherwise");
  await board.wire("a", "rescue", "error");
  await board.wire("rescue", "sort");
  await page.getByText("would make a cycle").waitFor();
  await board.select("sort");
  await board.field("Label").fill("urgent");
  await board.field("Contains").fill("now");
  await board.expectWires(
    "$input>sort",
    "sort.urgent>a",
    "sort.otherwise>b",
    "a.error>rescue",
    "b>$output",
    "rescue>$output",
  );
  await board.run("Do it NOW");
  await board.expectRun("Done");
  await board.expectStages({ b: "skipped", rescue: "done" });
  await expectText(page.getByLabel("Text on a.error → rescue"), "Out of order");
});

test("a chain from the chat becomes a pipeline", async () => {
  const { page, server } = await openApp({
    script: ({ tools }) =>
      tools.includes("activate_skill")
        ? // biome-ignore lint/suspicious/noThenProperty: it is the tool's parameter
          { calls: [{ name: "activate_skill", arguments: { name: "planner", then: ["coder"] } }] }
        : { text: "Done." },
  });
  const turn = await say(page, "Plan a feature, then write the code");
  await turn.getByRole("link", { name: /pipeline/i }).click();
  const board = new Board(page);
  await board.expectWires("$input>planner", "planner>coder", "coder>$output");
  await board.save();
  expect(server.read("pipelines/planner-coder.yaml")).toContain("after: [planner]");
});

test("a run that a crash interrupted shows where it stopped, and is resumed from there", async () => {
  const yaml = `stages:
  - { id: a, skill: first }
  - { id: wait, tool: run_command, args: { command: "touch began; while [ -e hold ]; do sleep 0.1; done" }, after: [a] }
  - { id: c, skill: third, after: [wait] }
`;
  const { server, model, board } = await openBoard(yaml, {
    config: "permissions: autonomous",
    files: { "workspace/hold": "" },
    expectedErrors: /WebSocket|net::ERR_/,
  });
  await board.run("go");
  await expect.poll(() => server.read("workspace/began")).toBe("");
  await server.stop();
  server.remove("workspace/hold");
  await server.start();
  await board.expectRun("Interrupted");
  await board.expectStages({ a: "done", wait: "stopped", c: null });
  await board.runBar.getByRole("button", { name: "Resume" }).click();
  await board.expectRun("Done");
  expect(model.requests.map(stepOf)).toEqual(["first", "third"]);
});

test("a reply that was cut short is marked on its stage and in the chat", async () => {
  const { page, board } = await openBoard("stages: [{ id: a, skill: first }]\n", {
    script: () => ({ text: "Half a", truncated: true }),
  });
  await board.run("go");
  await expectText(board.node("a"), "Cut short");
  await visit(page, "/");
  await expectText(await say(page, "/first go"), "Cut short");
});
