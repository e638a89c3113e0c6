// A pipeline's file keeps its comments, and there is a way back and forward from whatever happens to it.

import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { FILE, openBoard } from "./board";
import { expectText, gate, visit } from "./harness";
import { clickOn, doubleClick, expectValue, typeInto } from "./pointer";

const COMMENTED = `# Why this exists.
description: Old
stages:
  # It starts here.
  - { id: a, skill: first }
  # Mind this one.
  - id: b # the slow one
    # The best for it.
    skill: second
    after: [a]
  - { id: c, skill: third, after: [b] } # the last
`;

const renamed = (text: string, id: string): string => text.replace(/\bb\b/g, id);
const withoutLayout = (text: string): string => text.replace(/^layout:.*/ms, "");

test("a renamed stage keeps its comments and its place, through a merge and beside a new stage", async () => {
  const { page, server, board } = await openBoard(COMMENTED);
  await board.rename("b", "slow");
  const theirs = COMMENTED.replace("Old", "New");
  server.write(FILE, theirs);
  await clickOn(page.getByRole("button", { name: "Keep both" }));
  await board.save();
  expect(server.read(FILE)).toBe(renamed(theirs, "slow"));

  await board.rename("slow", "careful");
  await board.dropFromPalette("Approval", await board.onWire("a>careful"));
  await board.save();
  expect(withoutLayout(server.read(FILE))).toBe(
    renamed(theirs, "careful")
      .replace("after: [a]", "after: [review]")
      .replace("  # Mind", '  - { id: review, approval: "Go on with this?", after: [a] }\n  # Mind'),
  );
});

test("the comments come back with a deleted stage, a deleted file and a broken one", async () => {
  const { page, server, board } = await openBoard(COMMENTED, { expectedErrors: /WebSocket|net::ERR_/ });
  await board.select("b");
  await page.keyboard.press("Delete");
  await board.save();
  expect(server.read(FILE)).not.toContain("the slow one");
  await page.keyboard.press("Control+z");
  await board.save();
  expect(server.read(FILE)).toBe(COMMENTED);

  server.remove(FILE);
  await doubleClick(page.getByRole("button", { name: "Save it again" }), () => board.expectFile("Saved"));
  expect(server.read(FILE)).toBe(COMMENTED);

  const replace = async (): Promise<string> => {
    await clickOn(page.getByRole("button", { name: "Replace it with the canvas" }));
    await board.expectFile("Saved");
    return server.read(FILE);
  };
  const broken = COMMENTED.replace("[a]", "[a");
  server.write(FILE, broken);
  expect(await replace()).toBe(COMMENTED);

  // After a restart, the server has no last valid version.
  await board.deselect();
  await typeInto(board.field("Description"), "New");
  await server.stop();
  server.write(FILE, broken);
  await server.start();
  expect(await replace()).toBe(COMMENTED.replace("Old", "New"));
});

test("a pipeline is duplicated, renamed, deleted and brought back, with its comments and unsaved edits", async () => {
  const { page, server, board } = await openBoard(`${COMMENTED}trigger: /flow\n`, { expectedErrors: /409/ });
  const dialog = page.getByRole("dialog");
  const at = (id: string): Promise<void> => page.waitForURL(`**/pipelines/${encodeURIComponent(id)}`);
  const exists = (id: string): boolean => existsSync(server.path(`pipelines/${id}.yaml`));
  await board.press("Duplicate");
  await doubleClick(dialog.getByRole("button", { name: "Duplicate" }), () => at("flow-copy"));
  await board.expectFile("Saved");
  const copy = COMMENTED.replace("description", "name: flow copy\ndescription");
  expect(server.read("pipelines/flow-copy.yaml")).toBe(copy);

  await typeInto(board.field("Description"), "Unsaved");
  await board.press("Rename");
  await typeInto(dialog.getByLabel("Name"), "Flow");
  await page.keyboard.press("Enter");
  await expectText(dialog.getByRole("alert"), "exists");
  await typeInto(dialog.getByLabel("Name"), "हिंदी सारांश");
  await page.keyboard.press("Enter");
  await at("हिंदी-सारांश");
  const moved = copy.replace("flow copy", "हिंदी सारांश");
  expect([exists("flow-copy"), server.read("pipelines/हिंदी-सारांश.yaml")]).toEqual([false, moved]);

  await board.press("Delete pipeline");
  await clickOn(dialog.getByRole("button", { name: "Delete" }));
  await page.getByText("Deleted हिंदी-सारांश.").waitFor();
  expect(exists("हिंदी-सारांश")).toBe(false);
  await clickOn(page.getByRole("button", { name: "Undo" }));
  await at("हिंदी-सारांश");
  await expectValue(board.field("Description"), "Unsaved");
  await board.save();
  expect(server.read("pipelines/हिंदी-सारांश.yaml")).toBe(moved.replace("Old", "Unsaved"));
});

test("unsaved edits follow a rename that is undone or made elsewhere, and replace no others", async () => {
  const { page, server, board } = await openBoard(COMMENTED);
  const description = board.field("Description");
  await typeInto(description, "Mine");
  await board.press("Rename");
  await typeInto(page.getByRole("dialog").getByLabel("Name"), "River");
  await page.keyboard.press("Enter");
  await clickOn(page.locator(".toasts").getByRole("button", { name: "Undo" }));
  await page.waitForURL("**/pipelines/flow");
  await expectValue(description, "Mine");

  await clickOn(page.getByRole("link", { name: "Pipelines" }));
  await page.reload();
  await server.api("POST", "/pipelines/flow/rename", { name: "brook" });
  await clickOn(page.getByRole("link", { name: /brook.*Unsaved/ }));
  await expectValue(description, "Mine");

  // The list of changes is held back until the pipeline has been edited under its new name.
  const journal = gate();
  await page.route("**/api/journal*", (route) => journal.opened.then(() => route.continue()));
  await server.api("POST", "/pipelines/brook/rename", { name: "creek" });
  await clickOn(page.getByRole("link", { name: "Pipelines" }));
  await clickOn(page.getByRole("link", { name: /^creek/ }));
  await typeInto(description, "Newer");
  journal.open();
  await clickOn(page.getByRole("link", { name: "Pipelines" }));
  await clickOn(page.getByRole("link", { name: /^brook/ }));
  await expectText(page.getByRole("alert"), "brook.yaml is now creek.yaml, which has other unsaved edits");
  await expectValue(description, "Mine");
  await visit(page, "/pipelines/creek");
  await expectValue(description, "Newer");
});

test("any name that a new pipeline is given can be saved", async () => {
  const { page, server, board } = await openBoard(COMMENTED);
  for (const [name, id] of Object.entries({ _draft: "draft", "किताब पढ़ो": "किताब-पढ़ो" })) {
    await clickOn(page.getByRole("link", { name: "Pipelines" }));
    await clickOn(page.getByRole("button", { name: "New pipeline" }));
    await page.keyboard.type(name);
    await expectText(page.getByRole("dialog"), `pipelines/${id}.yaml`);
    await page.keyboard.press("Enter");
    await board.ready();
    await page.keyboard.press("a");
    await page.keyboard.type("first");
    await page.keyboard.press("Enter");
    await board.save();
    expect(server.read(`pipelines/${id}.yaml`)).toContain(name);
  }
});
