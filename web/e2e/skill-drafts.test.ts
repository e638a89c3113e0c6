// Text typed into the skill editor and New skill outlasts whatever happens around it.

import { renameSync } from "node:fs";
import type { Locator, Page } from "playwright-core";
import { expect, test } from "vitest";
import { digest } from "./demo";
import { type App, button, expectText, gate, node, type Options, openApp } from "./harness";
import { clickOn, doubleClick, secondTab, typeInto } from "./pointer";

const FILE = "skills/digest.yaml";
const source = (page: Page): Locator => page.getByRole("textbox", { name: "The skill's file" });

async function append(page: Page, text: string): Promise<void> {
  await clickOn(source(page));
  await page.keyboard.press("Control+End");
  await page.keyboard.type(text);
}

async function editing(options: Options = {}): Promise<App> {
  const app = await openApp({ files: { [FILE]: digest("first") }, ...options });
  await app.page.goto(`${app.server.url}/skills/daily-digest/edit`);
  await append(app.page, "# mine");
  return app;
}

test("an edit outlasts a reload, a second tab and a server that is away", async () => {
  const { page, server } = await editing({ expectedErrors: /net::|WebSocket/ });
  await typeInto(page.getByRole("textbox", { name: "A message to try" }), "Hello");
  await page.reload();
  await expectText(source(page), "# mine");
  expect(await page.getByRole("textbox", { name: "A message to try" }).inputValue()).toBe("Hello");

  const tab = await secondTab(page);
  await append(tab, " and more");
  await expectText(source(page), "# mine and more");

  await server.stop();
  await tab.keyboard.press("Control+s");
  await expectText(tab.getByRole("alert").last(), "did not answer");
  await server.start();
  await doubleClick(button(tab, "Save"), () => source(tab).waitFor({ state: "detached" }));
  expect(server.read(FILE)).toBe(`${digest("first")}# mine and more`);
  await expect.poll(() => button(page, "Discard changes").count()).toBe(0);
  await expectText(source(page), "# mine and more");
});

test("an edit follows a file that is moved, and a skill that is renamed on disk", async () => {
  const { page, server } = await editing();
  renameSync(server.path(FILE), server.path("skills/moved.yaml"));
  await expectText(page.getByRole("dialog"), "moved.yaml");
  await expectText(source(page), "# mine");

  server.write("skills/moved.yaml", digest("first").replace("Daily digest", "News"));
  await page.waitForURL(/\/skills\/news\/edit$/);
  await page.reload();
  await clickOn(button(page, "Save mine over it"));
  await page.waitForURL(/\/skills\/daily-digest$/);
  expect(server.read("skills/moved.yaml")).toBe(`${digest("first")}# mine`);
});

test("an edit follows a skill that has its name from its folder", async () => {
  const text = "---\ndescription: Tides\n---\nHelp.\n";
  const { page, server } = await openApp({ files: { "skills/tides/SKILL.md": text } });
  await page.goto(`${server.url}/skills/tides/edit`);
  await append(page, "Kindly.");
  renameSync(server.path("skills/tides"), server.path("skills/sea"));
  await page.waitForURL(/\/skills\/sea\/edit$/);
  await expectText(page.getByRole("dialog"), "sea/SKILL.md");
  await clickOn(button(page, "Save"));
  await expect.poll(() => server.read("skills/sea/SKILL.md")).toBe(`${text}Kindly.`);
});

test("the edit of a deleted file can be found again, and saved", async () => {
  const { page, server } = await editing();
  server.remove(FILE);
  await expectText(page.getByRole("dialog"), "Your text is kept");
  await page.reload();
  await expectText(source(page), "# mine");
  await page.keyboard.press("Escape");
  await clickOn(page.getByRole("link", { name: "digest.yaml" }));
  await clickOn(button(page, "Save as a new skill"));
  await node(page, "skill:daily-digest").waitFor();
  expect(server.read("skills/daily-digest.yaml")).toBe(`${digest("first")}# mine`);
});

test("Take that version and Discard changes only set the text aside", async () => {
  const { page, server } = await editing();
  server.write(FILE, digest("theirs"));
  await doubleClick(button(page, "Take that version"), () => button(page, "Bring it back").waitFor());
  await expectText(source(page), "description: theirs");
  await page.reload();
  await clickOn(button(page, "Bring it back"));
  await expectText(source(page), /description: first[\s\S]+# mine/);
  await expectText(page.getByRole("dialog"), "changed elsewhere");

  await clickOn(button(page, "Discard changes"));
  await clickOn(button(page, "Bring it back"));
  await expectText(source(page), "# mine");
});

test("a new skill's text outlasts a reload, a second tab and Start over", async () => {
  const { page, server } = await openApp();
  await clickOn(page.getByRole("link", { name: "New skill" }));
  const description = page.getByRole("textbox", { name: "What the skill should do" });
  await typeInto(description, "Sum up my day");
  await clickOn(page.locator(".templates button").first());
  await append(page, "# mine");
  await page.reload();
  await expectText(source(await secondTab(page)), "# mine");

  await page.bringToFront();
  await doubleClick(button(page, "Start over"), () => description.waitFor());
  await page.reload();
  expect(await description.inputValue()).toBe("Sum up my day");
  await clickOn(button(page, "Bring it back"));
  await doubleClick(button(page, "Create"));
  await page.waitForURL(/\/skills\/my-skill$/);
  expect(server.read("skills/my-skill.yaml")).toMatch(/# mine$/);
});

test("neither a model's refusal nor pasted prose becomes a skill", async () => {
  const refusal = "Sorry, I cannot do this.";
  const { page, server } = await openApp({ script: () => ({ text: refusal }) });
  const before = await server.api("GET", "/journal");
  await clickOn(page.getByRole("link", { name: "New skill" }));
  await typeInto(page.getByRole("textbox", { name: "What the skill should do" }), "Pick locks");
  await page.keyboard.press("Enter");
  await expectText(page.getByRole("dialog"), /did not write a skill[\s\S]+Sorry, I cannot/);
  expect(await button(page, "Create").count()).toBe(0);

  await clickOn(page.locator(".templates button").first());
  await typeInto(source(page), "");
  await page.keyboard.type(refusal);
  await clickOn(button(page, "Create"));
  await expectText(page.getByRole("alert"), "This is plain text");
  expect(await server.api("GET", "/journal")).toEqual(before);
});

test("the edit of a file that never loaded outlasts a reload, and is compared and saved by keyboard", async () => {
  const broken = "name: odd\npersonality: Help.\ntags: [a";
  const { page, server } = await openApp({ files: { "skills/odd.yaml": broken } });
  await clickOn(page.getByRole("link", { name: "Problems" }));
  await doubleClick(page.getByRole("link", { name: "Edit", exact: true }), () => source(page).waitFor());
  await append(page, "]");
  await page.reload();
  await expectText(source(page), "[a]");
  await page.keyboard.press("Control+s");
  await node(page, "skill:odd").waitFor();
  expect(server.read("skills/odd.yaml")).toBe(`${broken}]`);

  await page.goto(`${server.url}/skills/odd/edit`);
  await append(page, " # 1.");
  await page.getByRole("link", { name: "Compare" }).press("Enter");
  await page.waitForURL(/compare/);
  await page.reload();
  const right = page.getByRole("textbox", { name: "The right text" });
  await expectText(right, "# 1.");
  const tab = await secondTab(page);
  await expectText(tab.getByRole("textbox", { name: "The right text" }), "# 1.");
  await tab.keyboard.press("Escape");
  await append(tab, "2.");
  await expectText(right, "# 1.2.");
});

test("a refused save or rename says why once, with no folders, and until the text changes", async () => {
  const { page, server } = await editing({ expectedErrors: /status of 4(09|22)/ });
  const alert = page.getByRole("alert");
  await page.keyboard.type("\noops");
  await expectText(page.getByRole("dialog").getByRole("status"), "Line 7");
  await page.keyboard.press("Control+s");
  await expectText(alert, /^Not saved\. Mend the errors above first\.$/);
  await typeInto(source(page), "");
  await page.keyboard.type("name: coder\npersonality: Help.");
  expect(await alert.count()).toBe(0);
  await page.keyboard.press("Control+s");
  await expectText(alert, /^coder\.yaml has the name "coder" already/);

  server.write(FILE, digest("theirs"));
  await button(page, "Take that version").waitFor();
  await clickOn(button(page, "Save"));
  await expectText(alert, /^Not saved, because the file was changed elsewhere/);

  await page.keyboard.press("Escape");
  await clickOn(button(page, "Rename the skill"));
  await typeInto(page.getByRole("textbox", { name: "Name" }), "coder\n");
  await expectText(alert, /^coder\.yaml has the name "coder" already/);
});

test("a skill that the model is writing arrives after a reload, and Start over does not bring it again", async () => {
  const written = gate();
  const { page } = await openApp({ script: () => ({ text: ["# Soon\n", written.opened, digest("new")] }) });
  await clickOn(page.getByRole("link", { name: "New skill" }));
  await typeInto(page.getByRole("textbox", { name: "What the skill should do" }), "Sum up my day\n");
  await button(page.getByRole("dialog"), "Stop").waitFor();
  await page.reload();
  await expectText(page.getByRole("dialog"), "# Soon");
  written.open();
  await expectText(source(page), "description: new");
  await clickOn(button(page, "Start over"));
  await page.reload();
  await button(page, "Write it").waitFor();
  await button(page, "Bring it back").waitFor();
});

test("the editor completes a tool's name, but not in a comment, and spells it as it is", async () => {
  const { page } = await editing();
  await expectText(page.getByRole("dialog").getByRole("status"), /^mcp:mail/);
  await page.keyboard.type(" read");
  // A completion would have shown before the server has checked the text.
  await page.waitForResponse("**/api/check/skill");
  expect(await page.getByRole("listbox").count()).toBe(0);
  await page.keyboard.type("\n  - read_f");
  await page.getByRole("option", { name: "read_file" }).waitFor();

  await page.keyboard.press("Control+Home");
  await page.keyboard.press("End");
  await page.keyboard.type("s");
  await page.waitForResponse((response) => response.request().postData()?.includes("digests") ?? false);
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });
});
