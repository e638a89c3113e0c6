// Choosing what to install from a collection.

import { existsSync } from "node:fs";
import type { Locator, Page } from "playwright-core";
import { expect, test } from "vitest";
import { type App, button, expectText, node, openApp, storageOf } from "./harness";
import { clickOn, doubleClick, expectValue, typeInto } from "./pointer";

const skill = (name: string, words = "Help."): string =>
  `---\nname: ${name}\ndescription: About ${name}\nallowed-tools: Read\n---\n${words}\n`;
const box = (page: Page, name: string): Locator => page.getByRole("checkbox", { name, exact: true });

function openCollection(expectedErrors?: RegExp): Promise<App> {
  const files = Object.fromEntries(
    ["moon", "sun", "tides", "wind"].map((name) => [`../kit/${name}/SKILL.md`, skill(name)]),
  );
  const more = { "../kit/tides/scripts/go.py": "print('high water')\n", "../kit/loose.md": skill("loose") };
  return openApp({ files: { ...files, ...more }, expectedErrors });
}

async function preview({ page, server }: App): Promise<void> {
  await clickOn(page.getByRole("link", { name: "New skill" }));
  await typeInto(page.getByRole("textbox", { name: "Where to install from" }), server.path("../kit"));
  await page.keyboard.press("Enter");
  await button(page, "Choose none").waitFor();
}

test("only the chosen skills are installed, and their scripts can be read first", async () => {
  const app = await openCollection();
  const { page, server } = app;
  await preview(app);
  await button(page, "Install 4 skills").waitFor();
  await clickOn(button(page, "List them too"));
  await button(page, "Install 5 skills").waitFor();
  await clickOn(button(page, "Choose none"));
  await clickOn(box(page, "Install tides"));
  await box(page, "Install loose").press("Space");
  await page.reload();
  await clickOn(button(page, "Preview"));
  await clickOn(button(page, "List them too"));

  const tides = page.getByRole("region", { name: "tides" });
  await clickOn(tides.getByText("1 script"));
  await clickOn(tides.getByText("scripts/go.py"));
  await expectText(tides, "print('high water')");
  await doubleClick(button(page, "Install 2 skills"));
  await node(page, "skill:tides").waitFor();
  await node(page, "skill:loose").waitFor();
  expect(Object.keys(JSON.parse(server.read("skills.lock")))).toEqual(["loose", "tides"]);
});

test("each conflict is decided by itself, and local edits are named before they are replaced", async () => {
  const app = await openCollection(/status of 409/);
  const { page, server } = app;
  await server.api("POST", "/install", { source: server.path("../kit"), skills: ["tides", "sun"] });
  server.write("skills/tides/SKILL.md", skill("tides", "My edit."));
  server.write("skills/moon/SKILL.md", skill("moon", "My own."));
  server.write("skills/wind/notes.txt", "Not a skill.");
  await node(page, "skill:moon").waitFor();
  await preview(app);
  const dialog = page.getByRole("dialog");
  await expectText(dialog.getByRole("region", { name: "sun" }), "Installed already");
  await expectText(dialog.getByRole("region", { name: "moon" }), "exists already");
  await expectText(dialog, /wind[\s\S]+is in the way/);
  const tides = dialog.getByRole("region", { name: "tides" });
  await expectText(tides, "edited after it was installed");
  await clickOn(tides.getByText("See what would change"));
  await expectText(tides, "-My edit.");
  expect(await dialog.innerText()).not.toMatch(/--force|--skill|skillwire skills/);
  await clickOn(button(page, "Choose all"));
  expect(await button(page, "Install 0 skills").isDisabled()).toBe(true);

  await clickOn(box(page, "Replace tides"));
  server.write("skills/tides/SKILL.md", skill("tides", "A later edit."));
  await clickOn(button(page, "Install 1 skill, replacing 1"));
  await expectText(dialog.getByRole("alert"), "has changed since the preview");
  await clickOn(button(page, "Preview"));
  await button(page, "Install 0 skills").waitFor();
  await clickOn(box(page, "Replace tides"));
  await clickOn(button(page, "Install 1 skill, replacing 1"));
  await dialog.waitFor({ state: "detached" });
  expect(server.read("skills/tides/SKILL.md")).toBe(skill("tides"));
  expect(server.read("skills/moon/SKILL.md")).toBe(skill("moon", "My own."));
  expect(existsSync(server.path("skills/wind/SKILL.md"))).toBe(false);
});

test("a source with a password is kept in the tab, and not in the browser's storage", async () => {
  const { page } = await openApp();
  const source = page.getByRole("textbox", { name: "Where to install from" });
  const address = "https://me:a-password@git.invalid/kit";
  await clickOn(page.getByRole("link", { name: "New skill" }));
  await typeInto(source, address);
  await page.keyboard.press("Escape");
  await clickOn(page.getByRole("link", { name: "New skill" }));
  await expectValue(source, address);
  expect(await storageOf(page)).not.toContain("a-password");
});
