// The forms in the settings show what is saved, keep what is typed, and explain a refusal.

import { createServer } from "node:http";
import type { Locator } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { button, expectText, gate, node, openApp, storageOf } from "./harness";
import { listen, ScriptedModel } from "./model";
import { clickOn, expectValue, secondTab, typeInto } from "./pointer";
import { BOT_TOKEN, startTelegram } from "./telegram";

const expectedErrors = /status of 422/;
const field = (form: Locator, label: string): Locator => form.getByLabel(label, { exact: true });

/** A model server that notes the key of each request. */
async function startGateway(): Promise<{ url: string; keys: unknown[]; model: ScriptedModel }> {
  const model = new ScriptedModel(() => ({ text: "Hello." }));
  const keys: unknown[] = [];
  model.server.on("request", ({ headers }) => keys.push(headers.authorization));
  onTestFinished(() => model.server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${await listen(model.server)}/v1`, keys, model };
}

async function openProvider(url: string): Promise<Awaited<ReturnType<typeof openApp>> & { form: Locator }> {
  const app = await openApp({
    unconfigured: true,
    config: `model: openai:first\nproviders:\n  openai: { base_url: "${url}", api_key: the-gateway-key }`,
    expectedErrors,
  });
  await app.page.goto(`${app.server.url}/settings/model`);
  const form = app.page.getByRole("form", { name: "OpenAI" });
  await clickOn(button(form, "More"));
  return { ...app, form };
}

test("the provider in use shows what is saved, and its key goes to no other address", async () => {
  const gateway = await startGateway();
  const other = await startGateway();
  const { page, server, form } = await openProvider(gateway.url);
  await expectValue(field(form, "Address"), gateway.url);
  await expectValue(field(form, "Model"), "first");
  await expectText(form, "keep the saved key");
  await typeInto(field(form, "Model"), "second");
  await page.keyboard.press("Enter");
  await page.getByText("openai:second works").waitFor();
  expect(gateway.keys).toEqual(["Bearer the-gateway-key"]);
  expect(server.read("config.yaml")).toContain(`{ base_url: "${gateway.url}", api_key: the-gateway-key }`);

  other.model.script = () => ({ status: 401, text: "Who are you?" });
  await clickOn(button(form, "More"));
  await typeInto(field(form, "Address"), other.url);
  await expectText(form, "The saved key is not sent to another address");
  await page.keyboard.press("Enter");
  await expectText(form.getByRole("alert"), "Enter the key for this address");
  expect(other.keys).toEqual([undefined]);

  await typeInto(field(form, "API key"), "a-mistyped-key");
  await page.keyboard.press("Enter");
  await expectText(
    form.getByRole("alert"),
    /^The provider refused the key \(401: Who are you\?\)\. Check that you copied all of it\.$/,
  );
  expect(await storageOf(page)).toContain(other.url);
  expect(await storageOf(page)).not.toContain("a-mistyped-key");
  expect(server.read("config.yaml")).toContain("the-gateway-key");
});

test("the test of a provider that hangs can be stopped, and then saves nothing", async () => {
  const gateway = await startGateway();
  const hungUp = gate();
  gateway.model.script = () => ({ text: ["Hel", gate().opened] });
  gateway.model.server.on("request", (_, response) => response.on("close", hungUp.open));
  const { page, server, form } = await openProvider(gateway.url);
  await typeInto(field(form, "Model"), "second");
  await page.keyboard.press("Enter");
  await expect.poll(() => gateway.keys).toHaveLength(1);
  await clickOn(button(form, "Stop"));
  await button(form, "Test and use").waitFor();
  await hungUp.opened;
  expect(server.read("config.yaml")).toContain("openai:first");
  await expectValue(field(form, "Model"), "second");
});

test("a search service is set up from the card that lacks it", async () => {
  const service = createServer(({ headers }, response) => {
    response.writeHead(headers["x-subscription-token"] === "the-search-key" ? 200 : 401).end("{}");
  });
  const url = `http://127.0.0.1:${await listen(service)}`;
  onTestFinished(() => service.close().closeAllConnections());
  const { page, server } = await openApp({ expectedErrors });
  const card = node(page, "skill:researcher");
  await clickOn(card.getByRole("link", { name: "Set up search" }));
  const form = page.getByRole("form", { name: "Search service" });
  await typeInto(field(form, "Address"), url);
  await typeInto(field(form, "API key"), "a-wrong-key");
  await page.keyboard.press("Enter");
  await expectText(form.getByRole("alert"), /401 Unauthorized\. Check its key\.$/);
  expect(server.read("config.yaml")).not.toContain("search");

  await typeInto(field(form, "API key"), "the-search-key");
  await page.keyboard.press("Enter");
  await page.getByText("Brave is in use").waitFor();
  await expect.poll(() => card.innerText()).not.toContain("Lacks");
  await expectValue(field(form, "Address"), url);
  await typeInto(field(form, "Address"), `${url}/elsewhere`);
  await page.keyboard.press("Enter");
  await expectText(form.getByRole("alert"), "Enter the key for this address");

  await clickOn(button(page, "Remove Brave"));
  await clickOn(button(page, "Remove"));
  await expectText(card, "Lacks web_search");
});

test("directives outlast a reload, follow the file, and can be had back after taking its version", async () => {
  const { page, server } = await openApp();
  await page.goto(`${server.url}/settings/directives`);
  const text = page.getByRole("textbox", { name: "Directives" });
  await text.waitFor();
  server.write("directives.md", "From an editor.");
  await expectValue(text, "From an editor.");
  await typeInto(text, "Answer in rhyme.");
  await page.reload();
  await expectValue(text, "Answer in rhyme.");

  server.write("directives.md", "Edited again.");
  await clickOn(button(page, "Take that version"));
  await expectValue(text, "Edited again.");
  await clickOn(button(page, "Bring it back"));
  await expectValue(text, "Answer in rhyme.");
  const other = await secondTab(page);
  await clickOn(button(other, "Save mine over it"));
  await expect.poll(() => server.read("directives.md")).toBe("Answer in rhyme.");
  await button(page, "Save mine over it").waitFor({ state: "detached" });
  await expectValue(text, "Answer in rhyme.");
});

test("a schedule is edited in place, through a reload and a refusal", async () => {
  const entry = (when: string, target: string): string =>
    `schedules:\n  # Every year\n  - name: yearly\n    schedule: ${when}\n    missed: skip\n    ${target}`;
  const { page, server } = await openApp({ config: entry("0 8 1 1 *", "skill: planner"), expectedErrors });
  await page.goto(`${server.url}/settings/schedules`);
  await clickOn(button(page, "Edit yearly"));
  const form = page.getByRole("form", { name: "Edit yearly" });
  await expectValue(field(form, "Skill"), "planner");
  await typeInto(field(form, "When"), "mondays");
  await page.reload();
  await expectValue(field(form, "When"), "mondays");
  await clickOn(button(form, "Save"));
  await expectText(form.getByRole("alert"), /^"mondays" is no cron expression\. Its fields are/);

  await typeInto(field(form, "When"), "0 9 2 2 *");
  await form.getByRole("combobox", { name: "Runs" }).selectOption("A pipeline");
  await typeInto(field(form, "Pipeline"), "triage");
  await page.keyboard.press("Enter");
  await expectText(page.getByRole("listitem"), /runs triage[\s\S]+Next: Feb 2/);
  expect(server.read("config.yaml")).toContain(entry('"0 9 2 2 *"', "pipeline: triage"));
  await page.locator('[aria-label="Edit yearly"]:focus').waitFor();
});

test("a webhook shows its last result, and keeps its secret until a new one is asked for", async () => {
  const secret = "the-secret-of-the-hook";
  const pipeline = "stages: [{ id: plan, skill: planner }]\n";
  const { page, server, model } = await openApp({
    config: `webhooks:\n  ship: { pipeline: one, secret: ${secret} }`,
    files: { "pipelines/one.yaml": pipeline, "pipelines/two.yaml": pipeline },
    expectedErrors: /net::ERR_|WebSocket/,
  });
  const call = async (key: string): Promise<boolean> =>
    (await fetch(`${server.url}/hooks/ship`, { method: "POST", headers: { authorization: `Bearer ${key}` } }))
      .ok;
  await page.goto(`${server.url}/settings/schedules`);
  const hook = page.getByRole("listitem");
  await expectText(hook, "No runs yet");
  await clickOn(button(page, "Edit ship"));
  await hook.getByRole("combobox", { name: "Pipeline" }).selectOption("two");
  await clickOn(button(hook, "Save"));
  await expectText(hook, "runs two");
  for (const text of ["Shipped once", "Shipped twice"]) {
    model.script = () => ({ text });
    expect(await call(secret)).toBe(true);
    await expectText(hook, new RegExp(`Done, .+: ${text}`));
  }
  await server.stop();
  await server.start();
  await page.reload();
  await expectText(hook, "Shipped twice");

  await clickOn(button(page, "Edit ship"));
  await clickOn(hook.getByText("Make a new secret"));
  await clickOn(button(hook, "Save"));
  const renewed = await page.locator(".shown-once .row code").innerText();
  expect([await call(secret), await call(renewed)]).toEqual([false, true]);
  expect(await storageOf(page)).not.toContain(renewed);
});

test("a bot is edited without its token, which is asked for again for another address", async () => {
  const first = await startTelegram();
  const second = await startTelegram();
  const { page, server } = await openApp({
    config: `agents: { helper: {} }\nchannels:\n  telegram: { token: "${BOT_TOKEN}", api_url: "${first.url}", chats: [42] }`,
  });
  await page.goto(`${server.url}/settings/channels`);
  const form = page.getByRole("form", { name: "Edit Telegram" });
  await clickOn(button(page, "Edit Telegram"));
  await form.getByRole("combobox", { name: "Agent" }).selectOption("helper");
  await clickOn(button(form, "Save"));
  await expectText(page.getByRole("listitem"), "@test_bot · speaks as helper");

  await clickOn(button(page, "Edit Telegram"));
  await typeInto(field(form, "API address"), second.url);
  await page.keyboard.press("Enter");
  await form.locator("input[type=password]:invalid:focus").waitFor();
  await page.keyboard.type("456:another-token");
  expect(await storageOf(page)).not.toContain("another-token");
  await page.keyboard.press("Enter");
  await form.waitFor({ state: "detached" });
  for (const kept of [second.url, "456:another-token", "chats: [42]"])
    expect(server.read("config.yaml")).toContain(kept);
});

test("an MCP server is edited without showing its secrets, and mistakes are put plainly", async () => {
  const { page, server } = await openApp({
    config: "mcp_servers:\n  notes: { command: no-such-program, env: { KEY: the-notes-key } }",
    expectedErrors,
  });
  await page.goto(`${server.url}/settings/tools`);
  await clickOn(button(page, "Edit notes"));
  const form = page.getByRole("form", { name: "Edit notes" });
  const json = form.getByRole("textbox", { name: "Its JSON" });
  expect(JSON.parse(await json.inputValue())).toEqual({
    notes: { command: "no-such-program", env: { KEY: "[hidden]" } },
  });
  async function save(text: string): Promise<void> {
    await typeInto(json, text);
    await clickOn(button(form, "Save"));
  }
  await save('{"notes": {"command": "x",}}');
  await expectText(form.getByRole("alert"), /^This is not valid JSON\. Look at line 1\./);
  await save('{"notes": {"comand": "typed-text"}}');
  await expectText(form.getByRole("alert"), /^In notes: unknown key comand\. .*command/);
  expect(await storageOf(page)).not.toContain("typed-text");

  await page.keyboard.press("Escape");
  await clickOn(page.getByRole("link", { name: "Settings" }));
  await clickOn(page.getByRole("link", { name: "Tools" }));
  await expectValue(json, '{"notes": {"comand": "typed-text"}}');
  await save('{"notes": {"command": "still-missing", "env": {"KEY": "[hidden]"}}}');
  await expectText(node(page, "tool:mcp:notes"), "still-missing");
  expect(server.read("config.yaml")).toContain("the-notes-key");
});

test("the tier that the arrow keys end on is the one that is saved", async () => {
  const { page, server } = await openApp();
  const pressed = gate();
  await page.goto(`${server.url}/settings/approvals`);
  await page.route("**/api/config", (route) => pressed.opened.then(() => route.continue()));
  await page.getByRole("radio", { name: "Supervised", checked: true }).focus();
  for (const key of ["ArrowDown", "ArrowUp", "ArrowUp"]) await page.keyboard.press(key);
  pressed.open();
  await expect.poll(() => server.read("config.yaml")).toContain("permissions: restricted");
  await page.getByRole("radio", { name: "Restricted", checked: true }).waitFor();
});
