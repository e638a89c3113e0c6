// Making, editing, comparing, restoring and installing skills in the page.

import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { digest } from "./demo";
import { expectText, node, openApp } from "./harness";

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
  server.write("skills/digest.yaml", digest("from outside").replaceAll("\n", "\r\n"));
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
  await expectText(page.locator(".panel .facts"), /1 run, 0 failed\.[\s\S]+Spent\s+150 tokens/);
});

test("the history restores a version from before an outside edit", async () => {
  const { page, server } = await openApp({ files: { "skills/digest.yaml": digest("first") } });
  await page.goto(`${server.url}/skills/daily-digest`);
  await page.getByRole("button", { name: "History" }).click();
  server.write("skills/digest.yaml", digest("second"));
  await page.getByText("Changed on disk").click();
  await expectText(page.locator(".panel pre"), /-description: first[\s\S]+\+description: second/);
  await page.getByRole("button", { name: "Restore before" }).click();
  await expectText(node(page, "skill:daily-digest"), "first");
  expect(server.read("skills/digest.yaml")).toBe(digest("first"));
});

test("an install from git shows what a skill asks for before anything is copied, and then where it came from", async () => {
  const shared = "---\nname: tides\ndescription: Tide tables\nallowed-tools: Bash\n---\nHelp.\n";
  const { page, server } = await openApp({ files: { "../shared/tides/SKILL.md": shared } });
  const repository = server.path("../shared");
  const git = (...words: string[]): string =>
    execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", ...words], {
      cwd: repository,
      env: { PATH: process.env.PATH },
      encoding: "utf8",
    });
  git("init", "--quiet", "--initial-branch=main");
  git("add", ".");
  git("commit", "--quiet", "--message=Add tides");

  await page.getByRole("link", { name: "New skill" }).click();
  await page.getByRole("textbox", { name: "Where to install from" }).fill(`file://${repository}`);
  await page.keyboard.press("Enter");
  await expectText(page.getByRole("dialog"), /tides\s+Tide tables\s+Bash/);
  expect(await node(page, "skill:tides").count()).toBe(0);
  await page.getByRole("button", { name: "Install 1 skill" }).click();
  await node(page, "skill:tides").click();
  const facts = page.locator(".panel .facts");
  await expectText(facts, new RegExp(`/shared\\s+${git("rev-parse", "HEAD").slice(0, 12)}\\s+As installed`));
  server.write("skills/tides/SKILL.md", `${shared}More.\n`);
  await expectText(facts, "Changed since the install");
});

test("a description becomes text in the editor, and a skill only once it is created", async () => {
  const { page, model } = await openApp({
    script: () => ({ text: `Here:\n\`\`\`yaml\n${digest("written for you")}\`\`\`` }),
  });
  await page.getByRole("link", { name: "New skill" }).click();
  await page.getByRole("textbox", { name: "What the skill should do" }).fill("Sum up my day");
  await page.keyboard.press("Enter");
  await expectText(page.getByRole("textbox", { name: "The skill's file" }), /^name: Daily digest/);
  expect(model.requests).toMatchObject([
    {
      tools: [],
      lastUser: expect.stringContaining("Sum up my day"),
      system: expect.stringContaining("- read_file: "),
    },
  ]);
  expect(await node(page, "skill:daily-digest").count()).toBe(0);
  await page.getByRole("button", { name: "Create" }).click();
  await expectText(node(page, "skill:daily-digest"), "written for you");
});

test("a stale file, and one that never loaded, are mended in the editor", async () => {
  const { page, server } = await openApp({
    files: {
      "skills/digest.yaml": digest("first"),
      "skills/odd name.yaml": "name: odd\npersonality: Help.\ntags: [a",
    },
  });
  async function mend(): Promise<void> {
    await expectText(page.getByRole("dialog").getByRole("status"), /Line \d: /);
    await page.getByRole("textbox", { name: "The skill's file" }).press("Control+End");
    await page.keyboard.insertText("]");
    await page.keyboard.press("Control+s");
    await page.getByRole("dialog").waitFor({ state: "detached" });
  }
  await page.getByRole("link", { name: "Problems" }).click();
  await page.getByRole("link", { name: "Edit", exact: true }).click();
  await page.reload();
  await mend();
  await expectText(node(page, "skill:odd"), "Ready");

  server.write("skills/digest.yaml", `${digest("second")}tags: [news`);
  await expectText(node(page, "skill:daily-digest"), "Stale");
  await page.goto(`${server.url}/skills/daily-digest/edit`);
  await mend();
  await expectText(node(page, "skill:daily-digest"), /second[\s\S]+Ready/);
});

test("two versions show side by side, and both answer one message", async () => {
  const { page, server } = await openApp({
    files: { "skills/digest.yaml": digest("first") },
    script: ({ system }) => ({
      text: `I am ${/You are (first|second)/.exec(system)?.[1]}${system.includes("Whisper") ? ", quietly" : ""}.`,
    }),
  });
  async function tryBoth(...answers: string[]): Promise<void> {
    await page.getByRole("textbox", { name: "A message to try" }).fill("Who are you?");
    await page.getByRole("button", { name: "Try both" }).click();
    await expect.poll(() => page.locator(".outcome .markdown").allInnerTexts()).toEqual(answers);
  }
  await page.goto(`${server.url}/skills/daily-digest`);
  await page.getByRole("button", { name: "History" }).click();
  server.write("skills/digest.yaml", digest("second"));
  await page.getByText("Changed on disk").click();
  await page.getByRole("link", { name: "Compare" }).click();
  await expectText(page.getByRole("textbox", { name: "The left text" }), "description: first");
  await expectText(page.getByRole("textbox", { name: "The right text" }), "description: second");
  await tryBoth("I am first.", "I am second.");

  await page.goto(`${server.url}/skills/daily-digest/edit`);
  await page.getByRole("textbox", { name: "The skill's file" }).press("Control+End");
  await page.keyboard.insertText("rules: [Whisper]");
  await page.getByRole("link", { name: "Compare" }).click();
  await expectText(page.getByRole("textbox", { name: "The right text" }), "Whisper");
  await tryBoth("I am second.", "I am second, quietly.");
  await page.keyboard.press("Escape");
  await expectText(page.getByRole("textbox", { name: "The skill's file" }), "Whisper");
  expect(server.read("skills/digest.yaml")).toBe(digest("second"));
});

test("a deleted skill comes back from its history", async () => {
  const { page, server } = await openApp({ files: { "skills/digest.yaml": digest("first") } });
  await server.api("DELETE", "/skills/daily-digest");
  await page.goto(`${server.url}/skills/daily-digest`);
  await page.getByText("Deleted in the page").click();
  await page.getByRole("button", { name: "Restore before" }).click();
  await expectText(node(page, "skill:daily-digest"), "first");
});
