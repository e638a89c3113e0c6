// The ways back from a deletion, a rename and an edit, and what becomes of the things that use a skill.

import { existsSync } from "node:fs";
import type { Locator } from "playwright-core";
import { expect, test } from "vitest";
import { digest } from "./demo";
import { type App, button, expectText, node, openApp } from "./harness";
import { clickOn, doubleClick, secondTab, typeInto } from "./pointer";

const FILE = "skills/digest.yaml";
const FLOW = "stages:\n  # Keep me\n  - { id: sum, skill: daily-digest }\n";
const CONFIG = `schedules:
  - { name: morning, schedule: "@daily", skill: daily-digest }
webhooks:
  hook: { pipeline: flow, secret: a-secret-of-some-length }`;

async function openSkill(expectedErrors?: RegExp): Promise<App> {
  const files = { [FILE]: digest("first"), "pipelines/flow.yaml": FLOW };
  const app = await openApp({ files, config: CONFIG, expectedErrors });
  await app.page.goto(`${app.server.url}/skills/daily-digest`);
  return app;
}

test("deleting a skill lists what uses it, hands that over, and is undone on the spot", async () => {
  const { page, server } = await openSkill();
  await clickOn(button(page, "Delete the skill"));
  const dialog = page.getByRole("dialog");
  await expectText(
    dialog.getByRole("list", { name: "What uses it" }),
    /pipeline flow runs it in the stage sum.\s+The schedule morning runs it.\s+The webhook hook reaches it/,
  );
  await dialog.getByRole("combobox").focus();
  await page.keyboard.type("summarizer");
  await doubleClick(button(dialog, "Delete"), () => button(page, "Undo").waitFor());
  expect(existsSync(server.path(FILE))).toBe(false);
  expect(server.read("config.yaml")).toContain("skill: summarizer");

  await doubleClick(button(page, "Undo"));
  await page.getByRole("region", { name: "Daily digest" }).waitFor();
  await expect.poll(() => server.read("config.yaml")).toContain(CONFIG);
  expect([server.read(FILE), server.read("pipelines/flow.yaml")]).toEqual([digest("first"), FLOW]);
});

test("an Undo that finds the server away can be tried again", async () => {
  const { page, server } = await openSkill(/net::|WebSocket/);
  await clickOn(button(page, "Delete the skill"));
  await clickOn(button(page.getByRole("dialog"), "Delete"));
  await button(page, "Undo").waitFor();
  await server.stop();
  await clickOn(button(page, "Undo"));
  await expectText(page.locator(".toasts"), "did not answer");
  await server.start();
  await clickOn(button(page, "Undo"));
  await node(page, "skill:daily-digest").waitFor();
});

test("the list of changes leads to a deleted skill and pipeline, by keyboard alone", async () => {
  const { page, server } = await openSkill();
  await button(page, "Delete the skill").waitFor();
  await page.getByRole("link", { name: "Changes" }).focus();
  await server.api("DELETE", "/pipelines/flow");
  server.remove(FILE);
  await expectText(page.locator(".panel"), "No such skill");
  await page.keyboard.press("Enter");
  const panel = page.getByRole("region", { name: "Changes" });
  await expectText(
    panel,
    /daily-digest\s+skill\s+Deleted on disk[\s\S]+flow\s+pipeline\s+Deleted in the page/,
  );
  const tab = await secondTab(page);
  await page.bringToFront();

  async function tabTo(target: Locator): Promise<void> {
    await target.waitFor();
    for (let step = 0; step < 20 && !(await target.evaluate((it) => it.matches(":focus"))); step++)
      await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
  }
  for (const deletion of ["Deleted on disk", "Deleted in the page"]) {
    const entry = panel.locator("details", { hasText: deletion });
    await tabTo(entry.locator("summary"));
    await button(entry, "Restore before").waitFor();
    await tabTo(button(entry, "Undo"));
    await expectText(entry, "Undone");
  }
  expect([server.read(FILE), server.read("pipelines/flow.yaml")]).toEqual([digest("first"), FLOW]);
  await expectText(tab.getByRole("region", { name: "Changes" }), /Reverted[\s\S]+Reverted/);
});

test("a rename updates what uses the skill, and takes its history and its unsaved edit along", async () => {
  const { page, server } = await openSkill();
  await server.api("PATCH", "/skills/daily-digest", { old_text: "first", new_text: "second", all: true });
  await clickOn(page.getByRole("link", { name: "Edit", exact: true }));
  await clickOn(page.getByRole("textbox", { name: "The skill's file" }));
  await page.keyboard.type("# mine");
  await clickOn(button(page.getByRole("dialog"), "Close"));
  for (const name of ["News", "Bulletin"]) {
    await clickOn(button(page, "Rename the skill"));
    await expectText(page.getByRole("dialog"), "The schedule morning runs it.");
    await typeInto(page.getByRole("textbox", { name: "Name" }), name);
    await page.keyboard.press("Enter");
    await page.getByRole("region", { name }).waitFor();
  }
  expect(server.read("pipelines/flow.yaml")).toBe(FLOW.replace("daily-digest", "bulletin"));
  expect(server.read("config.yaml")).toContain("skill: bulletin");
  await page.getByRole("link", { name: "unsaved changes" }).waitFor();

  await clickOn(button(page, "History"));
  await clickOn(page.getByText("Changed in the page"));
  await clickOn(button(page, "Restore before"));
  await expectText(node(page, "skill:bulletin"), "first");
});

test("after a rename on disk, the skill's panel offers to update what uses the old name", async () => {
  const { page, server } = await openSkill();
  server.write(FILE, digest("first").replace("Daily digest", "News"));
  await expectText(page.locator(".panel"), /No such skill[\s\S]+still use the name daily-digest/);
  await page.goto(`${server.url}/skills/news`);
  await expectText(page.locator(".panel"), /still use the name daily-digest[\s\S]+schedule morning/);
  await doubleClick(button(page, "Update them"));
  await button(page, "Update them").waitFor({ state: "detached" });
  expect(server.read("config.yaml")).toContain("skill: news");
  await clickOn(button(page, "Undo"));
  await button(page, "Update them").waitFor();
  expect(server.read("pipelines/flow.yaml")).toBe(FLOW);
});

test("Undo anyway shows what it will remove, and a double click on Undo does not reach it", async () => {
  const { page, server } = await openSkill(/status of 409/);
  await server.api("POST", "/skills/daily-digest/rename", { name: "News" });
  await server.api("PATCH", "/skills/news", { old_text: "first", new_text: "precious", all: true });
  await page.goto(`${server.url}/skills/news`);
  await clickOn(button(page, "History"));
  await clickOn(page.getByText("Renamed in the page"));
  await button(page, "Restore before").waitFor();
  const warning = page.getByRole("region", { name: "What undoing it would do" });
  await doubleClick(button(page, "Undo"), () => warning.waitFor());
  await expectText(warning, "-description: precious");
  expect(server.read(FILE)).toContain("precious");

  await clickOn(button(warning, "Undo anyway"));
  await page.getByRole("region", { name: "Daily digest" }).waitFor();
  expect(server.read(FILE)).toBe(digest("first"));
});
