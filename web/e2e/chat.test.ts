// Messages, and how they show in the chat and on the canvas.

import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { chain } from "./demo";
import { expectAttribute, expectText, gate, node, openApp, say, wire } from "./harness";

test("a trigger streams Markdown from its skill with no routing call, and lights the way", async () => {
  const rest = gate();
  const { page, model } = await openApp({
    script: () => ({ text: ["1. **Measure** first\n", rest.opened, "2. Then cut"] }),
  });
  const turn = await say(page, "/plan a shelf");
  await expectText(turn.locator("li strong"), "Measure");
  expect(await turn.innerText()).not.toContain("Then cut");
  await expectAttribute(node(page, "skill:planner"), "data-light", "running");
  await expectAttribute(wire(page, "channel:web", "brain"), "data-look", "running");
  await expectAttribute(wire(page, "brain", "skill:planner"), "data-look", "running");
  await expectAttribute(wire(page, "brain", "skill:coder"), "data-look", "idle");

  rest.open();
  await expectAttribute(turn, "data-status", "done");
  expect(await turn.locator("li").allInnerTexts()).toEqual(["Measure first", "Then cut"]);
  expect(model.requests.map(({ tools }) => tools)).toEqual([[]]);
  await expectAttribute(node(page, "skill:planner"), "data-light", null);
});

test("a chain is drawn, and can be saved as a pipeline", async () => {
  const rest = gate();
  const { page } = await openApp({
    script: ({ tools }) => {
      if (tools.includes("activate_skill")) return chain("planner", "coder");
      return { text: tools.includes("write_file") ? [rest.opened, "The code."] : "The plan." };
    },
  });
  const turn = await say(page, "plan a feature, then write the code");
  await expectAttribute(wire(page, "skill:planner", "skill:coder"), "data-look", "running");
  await expectAttribute(node(page, "skill:assistant"), "data-light", null);
  rest.open();
  await expectText(turn, /planner\s+The plan\.\s+coder\s+The code\.\s+Why this skill/);

  await turn.getByRole("link", { name: "Save as pipeline" }).click();
  await expectText(page.getByRole("main"), /planner[\s\S]+coder/);
  expect(page.url()).toContain("/pipelines");
});

test("a hand-off is drawn, and a call outside the grant is refused", async () => {
  const rest = gate();
  const { page, server } = await openApp({
    files: {
      "skills/boss.yaml": "name: boss\ndescription: Leads\npersonality: Lead.\ndelegates: [planner]\n",
    },
    script: ({ tools, toolResults }) => {
      const leading = tools.includes("delegate");
      if (toolResults.length > 0) return { text: leading ? "All planned." : [rest.opened, "A plan."] };
      const delegate = { name: "delegate", arguments: { skill: "planner", task: "Plan it" } };
      return {
        calls: [leading ? delegate : { name: "write_file", arguments: { path: "x.md", content: "x" } }],
      };
    },
  });
  const turn = await say(page, "/boss go");
  await expectAttribute(wire(page, "skill:planner", "tool:filesystem"), "data-look", "refused");
  await expectAttribute(wire(page, "skill:boss", "skill:planner"), "data-look", "running");
  await page.getByText("hands off").waitFor();
  await expectText(node(page, "skill:planner"), "Refused: write_file");
  await expectText(turn.locator(".nested .call"), /write_file\s+x\.md\s+Refused/);
  rest.open();
  await expectText(turn, "All planned.");
  expect(() => server.read("workspace/x.md")).toThrow("ENOENT");
});

test("a run can be stopped, and a failed one resumed", async () => {
  const { page, model } = await openApp({ script: () => ({ text: ["So far", gate().opened] }) });
  const stopped = await say(page, "/plan for ever");
  await expectText(stopped, "So far");
  await page.getByRole("button", { name: "Stop" }).click();
  await expectText(stopped, "Cancelled");

  model.script = () => ({ status: 400, text: "The model is out of order" });
  const failed = await say(page, "/plan a retry");
  await expectText(failed, "The model is out of order");
  model.script = () => ({ text: "It works again." });
  await failed.getByRole("button", { name: "Resume", exact: true }).click();
  await expectText(failed, "It works again.");
  expect(await failed.innerText()).not.toContain("out of order");
});

test("slash completes skills and commands, and /skills fills the composer", async () => {
  const { page, server, model } = await openApp();
  server.write(
    "commands/standup.md",
    "---\ndescription: My standup\n---\nWrite a standup about $ARGUMENTS\n",
  );
  const composer = page.getByRole("textbox", { name: "Message" });
  await composer.pressSequentially("/stan");
  await expectText(page.getByRole("option", { selected: true }), /\/standup\s+My standup/);
  await composer.press("Tab");
  await composer.pressSequentially("the login page");
  await composer.press("Enter");
  await expect.poll(() => model.requests[0]?.lastUser).toContain("Write a standup about the login page");

  await composer.pressSequentially("/skills");
  await composer.press("Enter");
  await page.getByRole("combobox", { name: "Search skills" }).fill("summ");
  await page.keyboard.press("Enter");
  await expect.poll(() => composer.inputValue()).toBe("/summarize ");

  await expectText(await say(page, "/skill list"), "researcher");
  await say(page, "/skill planner");
  await expectText(page.locator(".chat > header .badge"), "planner");
  await composer.fill("/session --new");
  await composer.press("Enter");
  await page.getByRole("heading", { name: "New conversation" }).waitFor();
  expect(await page.locator(".turn").count()).toBe(0);
});

test("likely skills glow while typing, and a routing mistake can be explained and taught", async () => {
  const { page, server } = await openApp({
    script: ({ system }) => (system.includes("# Skill: assistant") ? chain("planner") : { text: "Done." }),
  });
  const message = "Debug the Python function in my parser";
  await page.getByRole("textbox", { name: "Message" }).fill(message);
  await expectAttribute(node(page, "skill:coder"), "data-likely", "first");

  const turn = await say(page, message);
  await expectAttribute(node(page, "skill:coder"), "data-likely", null);
  await turn.getByRole("button", { name: "Why this skill?" }).click();
  await expectText(turn, "the model chose planner");
  await turn.getByRole("button", { name: "Why not" }).click();
  await page.getByRole("option", { name: /^coder/ }).click();
  await expectText(turn.locator(".notice"), /^coder: \w+/);
  await turn.getByRole("button", { name: "This should have gone to coder" }).click();
  await expectText(turn, "now one of the examples");
  expect(server.read("skills/coder.yaml")).toContain(message);
});

test("conversations are kept, searched, renamed and deleted, in step across tabs", async () => {
  const { page, server } = await openApp();
  await expectText(await say(page, "About apples"), "Done.");
  const other = await page.context().newPage();
  await other.goto(server.url);
  await expectText(other.getByRole("log"), "About apples");
  await say(page, "And their pips");
  await expectText(other.getByRole("log"), /About apples[\s\S]+And their pips[\s\S]+Done\./);

  await page.getByRole("button", { name: "New conversation" }).click();
  await expectText(await say(page, "About pears"), "Done.");
  await page.getByRole("button", { name: "Conversations" }).click();
  const rows = page.locator(".conversations li");
  await expect.poll(() => rows.count()).toBe(2);
  await page.getByRole("textbox", { name: "Search conversations" }).fill("apples");
  await expect.poll(() => rows.count()).toBe(1);

  await rows.getByRole("button", { name: "Rename" }).click();
  await page.getByRole("textbox", { name: "Title" }).fill("All about apples");
  await page.keyboard.press("Enter");
  await other.getByRole("heading", { name: "All about apples" }).waitFor();
  await rows.getByRole("button", { name: "Delete" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await other.getByRole("heading", { name: "New conversation" }).waitFor();
});

test("a stored run shows its exact prompt, and replays on the canvas", async () => {
  const { page, server, model } = await openApp();
  await server.api("POST", "/runs", { message: "/plan a trip", wait: true });
  await page.getByRole("link", { name: "Runs" }).click();
  await page.getByRole("link", { name: /plan a trip/ }).click();
  const panel = page.getByRole("region", { name: "/plan a trip" });
  await panel.locator("summary", { hasText: "planner" }).click();
  await expect.poll(() => panel.locator("pre").first().textContent()).toBe(model.requests[0]?.system);

  await panel.getByRole("slider").press("ArrowLeft");
  await panel.getByRole("slider").press("ArrowLeft");
  await expectAttribute(node(page, "skill:planner"), "data-light", "running");
  await panel.getByRole("slider").press("Home");
  await expectAttribute(node(page, "skill:planner"), "data-light", null);
});

test("an edited or retried message replaces what followed it", async () => {
  const { page, model } = await openApp({ script: ({ lastUser }) => ({ text: `Heard ${lastUser}` }) });
  const log = page.getByRole("log");
  const first = await say(page, "apples");
  await expectText(first, "Heard apples");
  await expectText(await say(page, "pears"), "Heard pears");
  await first.getByRole("button", { name: "Edit the message" }).click();
  await expectText(await say(page, "plums"), "Heard plums");
  expect(await log.innerText()).not.toMatch(/apples|pears/);

  model.script = () => ({ text: "A second opinion" });
  await log.getByRole("button", { name: "Retry" }).click();
  await expectText(log, "A second opinion");
  await page.reload();
  await expectText(log, /^plums\s+assistant\s+A second opinion\s+Why this skill\?\s+[^\n]+$/);
});

test("the canvas follows the agent, and a conversation stays with the one that it began with", async () => {
  const own = "agents/pirate/skills/planner.yaml";
  const { page, server, model } = await openApp({
    config: "agents: { pirate: { persona: Talk like a pirate. } }",
    files: {
      [own]: "name: planner\ndescription: Plans raids\npersonality: Raid.\n",
      "agents/default/skills/diary.yaml": "name: diary\npersonality: Help.\n",
    },
  });
  const agent = page.getByRole("combobox", { name: "Agent" });
  await node(page, "skill:diary").waitFor();
  await agent.selectOption("pirate");
  await node(page, "skill:diary").waitFor({ state: "detached" });
  await expectText(await say(page, "Ahoy"), "Done.");
  await page.reload();
  await expectText(node(page, "skill:planner"), "Plans raids");
  await expectText(await say(page, "Once more"), "Done.");
  expect(model.requests.map(({ system }) => system.includes("like a pirate"))).toEqual([true, true]);

  // What is done to its own planner leaves the shared one alone.
  const shared = server.read("skills/planner.yaml");
  await node(page, "skill:planner").click();
  await page.getByRole("link", { name: "Edit", exact: true }).click();
  await page.getByRole("textbox", { name: "The skill's file" }).press("Control+End");
  await page.keyboard.insertText("version: two");
  await page.keyboard.press("Control+s");
  await expectText(page.locator(".panel .facts"), "two");
  expect(server.read(own)).toMatch(/two$/);
  await page.getByRole("button", { name: "Disable" }).click();
  await expectText(node(page, "skill:planner"), "Disabled");
  expect(await server.api("GET", "/skills/planner")).toMatchObject({ status: "ready" });
  await page.getByRole("button", { name: "Enable" }).click();
  await expectText(node(page, "skill:planner"), "Ready");
  await page.getByRole("button", { name: "Rename the skill" }).click();
  await page.getByRole("textbox", { name: "Name" }).fill("raider");
  await page.keyboard.press("Enter");
  await page.waitForURL("**/skills/raider");
  await expectText(node(page, "skill:raider"), "Plans raids");
  await page.getByRole("button", { name: "Delete the skill" }).click();
  await page.getByRole("button", { name: "Delete", exact: true }).click();
  await node(page, "skill:raider").waitFor({ state: "detached" });
  expect([readdirSync(server.path("agents/pirate/skills")), server.read("skills/planner.yaml")]).toEqual([
    [],
    shared,
  ]);

  await agent.selectOption("default");
  await node(page, "skill:diary").waitFor();
  await expectText(page.getByRole("log"), "Ask for anything");
});

test("a for-each's result is a list of its items, each drawn as Markdown", async () => {
  const { page } = await openApp({
    files: {
      "pipelines/each.yaml": 'trigger: "/each *"\nstages: [{ id: all, skill: planner, for_each: {} }]\n',
    },
    script: ({ lastUser }) => ({ text: `A plan for\n\n**${lastUser.includes("Oslo") ? "Oslo" : "Rome"}**` }),
  });
  const items = (await say(page, "/each Oslo\nRome"))
    .getByRole("list", { name: "Items" })
    .getByRole("listitem");
  await expect.poll(() => items.locator("strong").allInnerTexts()).toEqual(["Oslo", "Rome"]);
  expect(await items.first().innerText()).toBe("A plan for\n\nOslo");
});
