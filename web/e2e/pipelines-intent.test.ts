// The board does what was meant, and does it once.

import type { Locator } from "playwright-core";
import { expect, test } from "vitest";
import { CHAIN, CHAIN_WIRES, FILE, openBoard, savedStages, stepOf } from "./board";
import { button, expectAttribute, expectText, gate, visit } from "./harness";
import { centreOf, clickOn, doubleClick, expectValue, holdKey, typeInto } from "./pointer";

const REVIEWED = `stages:
  - { id: a, skill: first }
  - { id: review, approval: "Go on?", after: [a] }
  - { id: b, skill: second, after: [review] }
`;

test("a double click or a held key starts one run", async () => {
  const { page, board } = await openBoard(CHAIN);
  const message = board.runBar.getByLabel("Message");
  const button = (name: string): Locator => page.getByRole("button", { name, exact: true }).last();
  const runs = board.inspector.getByRole("region", { name: "Runs" }).getByRole("listitem");
  let started = 0;
  let asked = 0;
  page.on("request", (request) => {
    if (request.method() === "POST" && request.url().endsWith("/api/runs")) asked += 1;
  });
  // The repeat comes when the run has ended, so that nothing but the gesture tells it from a new wish.
  const once = async (gesture: (ended: () => Promise<void>) => Promise<void>): Promise<void> => {
    const answered = page.waitForResponse("**/api/runs");
    await gesture(() => answered.then(() => board.expectRun("Done")));
    await board.deselect();
    started += 1;
    await expect.poll(() => runs.count()).toBeGreaterThanOrEqual(started);
    expect(asked).toBe(started);
  };
  await typeInto(message, "go");
  await once((ended) => doubleClick(board.runBar.getByRole("button", { name: "Run", exact: true }), ended));
  await clickOn(message);
  await once((ended) => holdKey(page, "Enter", ended));
  for (const name of ["Run this stage", "Run from here"]) {
    await board.select("b");
    await once((ended) => doubleClick(button(name), ended));
  }
  await board.select("b");
  await once((ended) => holdKey(page, "r", ended));
});

test("a wire leaves by the dot that it is drawn from, at any point of the dot", async () => {
  const { page, board } = await openBoard(
    `stages:
  - { id: review, approval: "Go on?" }
  - { id: b, skill: second }
layout: { review: [0, 0], b: [400, 200] }
`,
  );
  for (const way of [undefined, "rejected", "error"]) {
    for (const down of [0.1, 0.5, 0.9]) {
      const dot = await board.pointIn(board.handle("review", way), 0.5, down);
      await board.drag(dot, await board.pointIn(board.node("b")));
      await board.expectWires("$input>review", way ? `review.${way}>b` : "review>b", "b>$output");
      await page.keyboard.press("Control+z");
    }
  }
});

test("a stage that loses its wires shows as unwired, and no run reaches it", async () => {
  const { page, server, model, board } = await openBoard(
    `stages:
  - { id: a, skill: first }
  - { id: b, skill: second }
  - { id: both, join: text, after: [a, b] }
  - { id: c, skill: third, after: [both] }
`,
    { expectedErrors: /400/ },
  );
  await board.select("both");
  await page.keyboard.press("Delete");
  await board.expectWires("$input>a", "$input>b", "a>$output", "b>$output", "c>$output");
  await expectAttribute(board.node("c"), "data-unwired", "true");
  await board.run("go");
  await board.expectRun("Done");
  await board.expectStages({ c: "skipped" });
  await board.select("c");
  await board.press("Run stage");
  await page.getByText("Nothing reaches c: it is not wired").waitFor();
  expect(model.requests.map(stepOf).sort()).toEqual(["first", "second"]);
  await board.wire("a", "c");
  await board.save();
  expect((await savedStages(server)).at(-1)).toEqual({ id: "c", skill: "third", after: ["a"] });

  model.script = () => ({ text: "idea" });
  await visit(page, "/pipelines/triage");
  await board.select("sort");
  await clickOn(board.inspector.getByRole("group", { name: "Case 1" }).getByLabel("Delete the case"));
  await expectAttribute(board.node("diagnose"), "data-unwired", "true");
  await expectText(board.node("diagnose"), /wire/);
  await board.run("Add a dark mode");
  await board.expectRun("Done");
  await board.expectStages({ diagnose: "skipped", outline: "done" });
});

test("Pin on an approval that has not run pins nothing, and an edited text waits while other stages are looked at", async () => {
  const { page, model, board } = await openBoard(REVIEWED);
  await board.select("review");
  await clickOn(board.area.getByRole("button", { name: "Pin the output" }));
  await expectValue(board.field("Pinned output"), "");
  await board.run("go");
  await board.expectStages({ review: "waiting" });

  const text = board.inspector.getByLabel("Text to review");
  await typeInto(text, "As I edited it");
  await board.select("a");
  await expectText(board.inspector.getByRole("region", { name: "Output" }), "first(go)");
  await board.select("review");
  await expectValue(text, "As I edited it");
  await board.reload();
  await clickOn(page.getByRole("button", { name: "Review", exact: true }));
  await expectValue(text, "As I edited it");
  await board.press("Approve");
  await board.expectRun("Done");
  expect(model.requests.at(-1)?.lastUser).toBe("As I edited it");
});

test("a part of a pipeline runs with the message of the run on the board, and only where that run went", async () => {
  const { page, model, board } = await openBoard(
    `stages:
  - { id: sort, branch: { cases: [{ label: old, when: { contains: older } }] } }
  - { id: a, skill: first, after: [sort.old], input: "{{input}} and {{message}}" }
  - { id: b, skill: second, after: [sort.otherwise] }
`,
    { expectedErrors: /400/ },
  );
  await board.run("older");
  await board.expectStages({ a: "done" });
  await board.run("newer");
  await board.expectStages({ a: "skipped", b: "done" });
  await board.select("a");
  await board.press("Run stage");
  await page.getByText("that run did not go through sort.old").waitFor();
  expect(model.requests).toHaveLength(2);

  await board.deselect();
  await clickOn(board.inspector.getByRole("region", { name: "Runs" }).getByRole("button", { name: "older" }));
  await board.expectStages({ a: "done" });
  await typeInto(board.runBar.getByLabel("Message"), "newest");
  await board.select("a");
  await board.press("Run from here");
  await board.expectStages({ sort: "reused", a: "done" });
  expect(model.requests.at(-1)?.lastUser).toBe("older and older");
  await page.getByText("with that run's message").waitFor();
  await expectValue(board.runBar.getByLabel("Message"), "newest");
});

test("no key deletes a stage through the History dialog, or after a button has gone", async () => {
  const { page, server, board } = await openBoard(CHAIN);
  await board.select("b");
  await typeInto(board.field("Retries"), "2");
  await board.save();
  await clickOn(page.getByRole("button", { name: "History" }));
  await clickOn(page.getByText("Changed in the page"));
  for (const action of ["Undo", "Restore after", "Restore before"]) {
    const before = server.read(FILE);
    await clickOn(page.getByRole("dialog").getByRole("button", { name: action, exact: true }));
    await expect.poll(() => server.read(FILE)).not.toBe(before);
    for (const key of ["Backspace", "Control+x", "Control+d", "a"]) await page.keyboard.press(key);
  }
  await page.keyboard.press("Escape");
  await expectValue(board.field("Retries"), "");

  await typeInto(board.field("Retries"), "many");
  await board.press("Discard what I typed");
  for (const key of ["Backspace", "Control+x"]) await page.keyboard.press(key);
  await board.expectWires(...CHAIN_WIRES);
  await board.expectFile("Saved");
  for (const key of ["Escape", "Backspace"]) await page.keyboard.press(key);
  await board.expectWires("$input>a", "a>c", "c>$output");
});

test("text that is no value holds up the save until it is corrected or discarded", async () => {
  const { page, server, board } = await openBoard(CHAIN, { expectedErrors: /422/ });
  await board.select("b");
  await typeInto(board.field("Timeout in seconds"), "1,5");
  await typeInto(board.field("Output schema"), "{ type: object }");
  await board.reload();
  await clickOn(page.getByRole("button", { name: "Save", exact: true }));
  await page.getByText("Nothing was saved, because of “Timeout in seconds” in b").waitFor();
  await expectValue(board.field("Timeout in seconds"), "1,5");
  await expectValue(board.field("Output schema"), "{ type: object }");

  await typeInto(board.field("Timeout in seconds"), "1.5");
  await page.keyboard.press("Control+s");
  await page.getByText("Nothing was saved, because of “Output schema” in b").waitFor();
  await typeInto(board.field("Output schema"), '{ "type": "thing" }');
  await page.keyboard.press("Control+s");
  await page.locator(".toasts").getByText("The schema cannot be used").waitFor();
  await board.expectFile("Unsaved");
  expect(server.read(FILE)).toBe(CHAIN);

  // The check that finds the schema mended must not move what the pointer is on.
  const check = gate();
  await page.route("**/api/check/pipeline", (route) => check.opened.then(() => route.continue()));
  await typeInto(board.field("Output schema"), "");
  await typeInto(board.field("Retries"), "many");
  const { x, y } = await centreOf(button(board.inspector, "Discard what I typed"));
  check.open();
  await board.inspector.getByRole("region", { name: "Problems" }).waitFor({ state: "detached" });
  await page.mouse.click(x, y);
  await expectValue(board.field("Retries"), "");
  await board.save();
  expect(server.read(FILE)).toBe(CHAIN.replace("[a]", "[a], timeout: 1.5"));
});

test("a for-each's result is drawn item by item", async () => {
  const { board } = await openBoard("stages: [{ id: a, skill: first, for_each: {} }]\n", {
    script: ({ lastUser }) => ({ text: `# On ${lastUser}\n\nIt is **"good"**.` }),
  });
  await board.run("tea\ncoffee");
  await board.expectRun("Done");
  const items = board.inspector.getByRole("list", { name: "Items" }).getByRole("listitem");
  const drawn = ['On tea\n\nIt is "good".', 'On coffee\n\nIt is "good".'];
  await expect.poll(() => items.allInnerTexts()).toEqual(drawn);
  await board.select("a");
  await board.inspector.getByRole("region", { name: "Steps" }).waitFor();
  expect(await items.allInnerTexts()).toEqual(drawn);
});
