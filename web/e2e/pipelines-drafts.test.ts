// What is typed on the board outlasts other tabs, reloads, outages and other controls.

import { expect, test } from "vitest";
import { CHAIN, FILE, openBoard, savedStages } from "./board";
import { expectText, visit } from "./harness";
import { clickOn, expectValue, typeInto } from "./pointer";

test("a draft outlasts whatever another tab does with the pipeline", async () => {
  const { page, server, board } = await openBoard(CHAIN);
  await board.select("a");
  await page.keyboard.press("p");
  await typeInto(board.field("Pinned output"), "My pin");
  await board.press("Settings");
  await typeInto(board.field("Template"), "Mine");
  const stillMine = async (): Promise<void> => {
    await board.reload();
    await board.select("a");
    await expectValue(board.field("Template"), "Mine");
  };

  const other = await board.inSecondTab();
  await other.expectFile("Unsaved");
  await typeInto(board.runBar.getByLabel("Message"), "My message");
  await expectValue(other.runBar.getByLabel("Message"), "My message");
  await other.press("Discard changes");
  await other.select("c");
  await typeInto(other.field("Retries"), "1");
  await clickOn(other.page.getByRole("button", { name: "Undo" }));
  await other.expectFile("Saved");
  await stillMine();

  await typeInto(other.field("Retries"), "2");
  await other.save();
  await board.expectFile("Conflict");
  await stillMine();
  await clickOn(page.getByRole("button", { name: "Keep both" }));

  await other.deselect();
  await other.press("Rename");
  await typeInto(other.page.getByRole("dialog").getByLabel("Name"), "River");
  await other.page.keyboard.press("Enter");
  await page.waitForURL("**/pipelines/river");
  await other.press("Delete pipeline");
  await clickOn(other.page.getByRole("dialog").getByRole("button", { name: "Delete" }));
  await page.getByText("river.yaml was deleted").waitFor();
  // An Undo can also bring the other tab here before it has heard that the file is back.
  const undo = other.page.locator(".toasts").getByRole("button", { name: "Undo" });
  await undo.waitFor();
  await visit(other.page, "/pipelines/river");
  await other.ready();
  await clickOn(undo);
  await page.getByText("river.yaml was deleted").waitFor({ state: "detached" });
  await stillMine();
  await expectValue(board.runBar.getByLabel("Message"), "My message");
  await board.save();
  expect(server.read("pipelines/river.yaml")).toMatch(/input: Mine.*retries: 2/s);
  await board.press("Run");
  await expectValue(board.field("Pinned output"), "My pin");
});

test("a branch keeps its conditions and its question when it is switched and switched back", async () => {
  const yaml = `stages:
  - id: sort
    branch:
      cases:
        - { label: urgent, when: { field: priority, equals: high } }
`;
  const { page, server, board } = await openBoard(yaml);
  const decideBy = async (key: string): Promise<void> => {
    await board.field("Decided by").focus();
    await page.keyboard.press(key);
  };
  await board.select("sort");
  await typeInto(board.field("Contains"), "now");
  await decideBy("ArrowDown");
  await typeInto(board.field("Question"), "Is it urgent?");
  await board.save();
  await board.reload();
  await board.select("sort");
  await decideBy("ArrowUp");
  for (const [label, text] of Object.entries({ "JSON field": "priority", Equals: "high", Contains: "now" }))
    await expectValue(board.field(label), text);
  await board.reload();
  await board.select("sort");
  await decideBy("ArrowDown");
  await expectValue(board.field("Question"), "Is it urgent?");
  await decideBy("ArrowUp");
  await board.save();
  expect(server.read(FILE)).toBe(yaml.replace("high", "high, contains: now"));
});

test("edits, the message and a half-typed name outlast an outage and a reload", async () => {
  const { page, server, board } = await openBoard(CHAIN, { expectedErrors: /WebSocket|net::ERR_/ });
  const message = board.runBar.getByLabel("Message");
  await server.api("POST", "/runs", { message: "Earlier", pipeline: "flow", wait: true });
  await clickOn(page.getByRole("link", { name: "Pipelines" }));
  await page.reload();
  const card = page.getByRole("link", { name: "flow 3 stages" });
  await card.waitFor();
  await server.stop();
  await clickOn(card);
  await board.select("b");
  await typeInto(board.field("Skill"), "secnod");
  await typeInto(message, "go");
  await page.keyboard.press("Enter");
  await page.getByText("The server did not answer").waitFor();
  await board.expectFile("Unsaved");
  await server.start();
  await expectText(board.node("b"), /no skill secnod/);
  await expectText(board.node("a"), "first(Earlier)");

  await typeInto(board.field("Skill"), "third");
  await typeInto(board.field("Id"), "middle");
  await board.reload();
  await expectValue(message, "go");
  await board.press("Duplicate");
  await typeInto(page.getByRole("dialog").getByLabel("Name"), "Half a na");
  await board.reload();
  await board.press("Duplicate");
  await expectValue(page.getByRole("dialog").getByLabel("Name"), "Half a na");
  await page.keyboard.press("Escape");
  await clickOn(board.runBar.getByRole("button", { name: "Save and run" }));
  await expectText(board.inspector, "third(third(first(go)))");
  expect((await savedStages(server))[1]).toEqual({ id: "middle", skill: "third", after: ["a"] });
});

const NUMBERS = `stages:
  - id: sort
    branch:
      cases:
        - { label: mine, when: { equals: 9007199254740993 } }
        - { label: version, when: { equals: 1.10 } }
        - { label: text, when: { contains: "1.10" } }
  - id: call
    tool: read_file
    after: [sort.mine]
    args: { ids: [18446744073709551615, -9007199254740993], rate: 1.10, whole: 2.0, pi: 3.14159265358979323846 }
`;

test("numbers stay as they are written when a pipeline is opened, edited and saved", async () => {
  const { page, server, board } = await openBoard(NUMBERS);
  const equals = board.field("Equals").first();
  await board.rename("call", "look");
  await board.rename("sort", "pick");
  await board.reload();
  await board.save();
  expect(server.read(FILE)).toBe(NUMBERS.replace("call", "look").replaceAll("sort", "pick"));

  await board.select("pick");
  await expectValue(equals, "9007199254740993");
  await page.keyboard.press("Control+d");
  await typeInto(board.field("Equals").nth(1), "9007199254740995");
  await typeInto(board.field("Equals").nth(2), "123456789012345678901234567891");
  await board.save();
  expect(
    server
      .read(FILE)
      .match(/equals: [^ ,\n]+/g)
      ?.slice(2),
  ).toEqual([
    "equals: 9007199254740993",
    "equals: 9007199254740995",
    'equals: "123456789012345678901234567891"',
  ]);

  await board.select("look");
  await typeInto(board.field("Arguments as JSON"), '{ "id": 123456789012345678901234567891 }');
  await expectText(board.inspector.getByRole("alert").first(), "would be rounded");
  await board.press("Discard what I typed");

  // Older browsers cannot keep the digits.
  await page.addInitScript("delete JSON.rawJSON");
  await board.reload();
  await typeInto(board.field("Description"), "Numbers");
  await page.keyboard.press("Control+s");
  await page.getByText("this browser would round a long number").waitFor();
});
