// Skill files on disk, and what the canvas and the inspector make of them.

import { expect, test } from "vitest";
import { expectAttribute, expectText, node, openApp, positions, say, wire } from "./harness";

const digest = (description: string): string =>
  `name: Daily digest\ndescription: ${description}\ntrigger: "/digest *"\npersonality: You are ${description}\ntools: [read_file, mcp:mail]\n`;

test("a saved file appears, flashes, keeps its last valid version, and fades", async () => {
  const { page, server, model } = await openApp();
  await node(page, "skill:planner").waitFor();
  // The marks of a change last only a moment, so they are recorded as they come.
  const changes = await page.evaluateHandle(() => {
    const seen = new Set<string | undefined>();
    const record = (): unknown =>
      seen.add(document.querySelector<HTMLElement>("[data-change]")?.dataset.change);
    new MutationObserver(record).observe(document.body, { subtree: true, childList: true, attributes: true });
    return seen;
  });
  const saw = (change: string): Promise<boolean> => changes.evaluate((seen, name) => seen.has(name), change);
  const before = await positions(page);
  const card = node(page, "skill:daily-digest");

  server.write("skills/digest.yaml", digest("the first version"));
  await expectText(
    card,
    /Daily digest\s+\/digest \*\s+the first version\s+Lacks mcp:mail\. .+\s+Files\s+Ready/,
  );
  expect(await saw("added")).toBe(true);
  expect(await positions(page)).toMatchObject(before);

  server.write("skills/digest.yaml", digest("the second version"));
  await expectText(card, "the second version");
  expect(await saw("modified")).toBe(true);

  server.write("skills/digest.yaml", `${digest("the broken version")}rules: [unclosed\n`);
  await expectText(card, /the second version\s+Line 6: .+\s+Files\s+Stale/);
  await expectText(await say(page, "/digest today"), "Done.");
  expect(model.requests[0]?.system).toContain("You are the second version");

  server.remove("skills/digest.yaml");
  await card.waitFor({ state: "detached" });
  expect(await saw("removed")).toBe(true);
  expect(await positions(page)).toEqual(before);
});

test("a file that never loaded shows with its line, and becomes a skill in the same place", async () => {
  const { page, server } = await openApp({
    files: { "skills/draft.yaml": "name: draft\ntools: [unclosed\n" },
  });
  const key = `file:${server.path("skills/draft.yaml")}`;
  await expectText(node(page, key), /draft\.yaml\s+Line 2: .+\s+Did not load/);
  const place = (await positions(page))[key];

  await node(page, key).click();
  const problems = page.getByRole("region", { name: "Problems" });
  await expectText(problems, /draft\.yaml[\s\S]+Line 2: /);

  server.write("skills/draft.yaml", "name: draft\ndescription: Mended\npersonality: Help.\n");
  await expectText(node(page, "skill:draft"), "Mended");
  await node(page, key).waitFor({ state: "detached" });
  expect((await positions(page))["skill:draft"]).toEqual(place);
  expect(await problems.innerText()).not.toContain("draft.yaml");
});

test("an example that reaches another skill marks the node", async () => {
  const { page, server } = await openApp();
  server.write(
    "skills/tides.yaml",
    "name: tides\ndescription: Tide tables\npersonality: Help.\nexamples: [Debug this Python function and fix the code]\n",
  );
  await expectText(node(page, "skill:tides"), "1 failing");
  await node(page, "skill:tides").click();
  await expectText(page.getByRole("region", { name: "tides" }), "It goes to coder");
});

test("the inspector shows a skill's reach, and disables and deletes it", async () => {
  const { page, server } = await openApp({ files: { "skills/digest.yaml": digest("a **bold** reader") } });
  await page.goto(`${server.url}/skills/daily-digest`);
  const panel = page.getByRole("region", { name: "Daily digest" });
  await expectText(panel, /read_file[\s\S]+mcp:mail is missing/);
  await expectAttribute(wire(page, "skill:daily-digest", "tool:filesystem"), "data-look", "reach");
  await panel.getByRole("button", { name: "Instructions" }).click();
  await expectText(panel.locator(".markdown strong"), "bold");

  await panel.getByRole("button", { name: "Disable" }).click();
  await expectAttribute(node(page, "skill:daily-digest"), "data-state", "disabled");

  await panel.getByRole("button", { name: "Delete the skill" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete", exact: true }).click();
  await node(page, "skill:daily-digest").waitFor({ state: "detached" });
  expect(() => server.read("skills/digest.yaml")).toThrow("ENOENT");

  await node(page, "tool:filesystem").click();
  await expectText(page.getByRole("region", { name: "Files" }), /may use these[\s\S]+coder/);
});

test("every template makes a skill that loads cleanly, and none replaces another", async () => {
  const { page, server } = await openApp();
  const templates = page.locator(".templates button");
  async function create(index: number): Promise<void> {
    await page.getByRole("link", { name: "New skill" }).click();
    await templates.nth(index).click();
    await page.getByRole("button", { name: "Create" }).click();
  }
  for (let index = 0; index < 6; index++) {
    await create(index);
    await page.waitForURL(/\/skills\//);
  }
  await node(page, "skill:code-reviewer").waitFor();
  expect(await server.api("GET", "/skills")).toMatchObject({ diagnostics: [] });

  await create(0);
  await expectText(page.getByRole("dialog"), "There is a skill called my-skill already");
});

test("the editor refuses broken text, keeps line ends, and notices an outside edit", async () => {
  const original = digest("first").replaceAll("\n", "\r\n");
  const { page, server } = await openApp({
    files: { "skills/digest.yaml": original },
    expectedErrors: /status of 422/,
  });
  await page.goto(`${server.url}/skills/daily-digest/edit`);
  const dialog = page.getByRole("dialog");
  await dialog.getByRole("textbox", { name: "The skill's file" }).press("Control+End");
  await page.keyboard.insertText("tags: [news");
  await expectText(dialog.getByRole("status"), "Line 6: ");
  await dialog.getByRole("button", { name: "Save", exact: true }).click();
  await dialog.getByRole("alert").waitFor();
  expect(server.read("skills/digest.yaml")).toBe(original);

  await dialog.getByRole("textbox", { name: "The skill's file" }).press("]");
  server.write("skills/digest.yaml", digest("from outside"));
  await expectText(dialog, "changed elsewhere");
  await dialog.getByRole("button", { name: "Save mine over it" }).click();
  await dialog.waitFor({ state: "detached" });
  expect(server.read("skills/digest.yaml")).toBe(`${original}tags: [news]`);
});

test("unsaved text can be tried on a message", async () => {
  const { page, server, model } = await openApp({ files: { "skills/digest.yaml": digest("saved") } });
  await page.goto(`${server.url}/skills/daily-digest/edit`);
  const dialog = page.getByRole("dialog");
  await dialog.getByRole("textbox", { name: "The skill's file" }).press("Control+End");
  await page.keyboard.insertText("rules: [Whisper]");
  await dialog.getByRole("textbox", { name: "A message to try" }).fill("Hello");
  await page.keyboard.press("Enter");
  await expectText(dialog, "Done.");
  expect(model.requests[0]?.system).toContain("Whisper");
  expect(server.read("skills/digest.yaml")).toBe(digest("saved"));
  await expectText(page.locator(".panel .facts"), "1 run, 0 failed, 150 tokens");
});

test("the history restores a version from before an outside edit", async () => {
  const { page, server } = await openApp({ files: { "skills/digest.yaml": digest("first") } });
  await page.goto(`${server.url}/skills/daily-digest`);
  await page.getByRole("button", { name: "History" }).click();
  server.write("skills/digest.yaml", digest("second"));
  await page.getByText("Changed on disk").click();
  await expectText(page.locator(".panel pre"), /-description: first[\s\S]+\+description: second/);
  await page.getByRole("button", { name: "Restore the version before" }).click();
  await expectText(node(page, "skill:daily-digest"), "first");
  expect(server.read("skills/digest.yaml")).toBe(digest("first"));
});

test("an install shows the tools that a skill asks for before anything is copied", async () => {
  const shared = "---\nname: tides\ndescription: Tide tables\nallowed-tools: Bash\n---\nHelp.\n";
  const { page, server } = await openApp({ files: { "../downloads/tides/SKILL.md": shared } });
  await page.getByRole("link", { name: "New skill" }).click();
  await page.getByRole("textbox", { name: "Where to install from" }).fill(server.path("../downloads/tides"));
  await page.keyboard.press("Enter");
  await expectText(page.getByRole("dialog"), /tides\s+Tide tables\s+Bash/);
  expect(await node(page, "skill:tides").count()).toBe(0);
  await page.getByRole("button", { name: "Install 1 skill" }).click();
  await expectText(node(page, "skill:tides"), "Tide tables");
});
