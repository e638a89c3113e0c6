// Bots, people, schedules, webhooks and tokens: set up in the settings, and seen on the canvas.

import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { expectAttribute, expectText, gate, node, openApp, wire } from "./harness";
import { BOT_TOKEN, startTelegram } from "./telegram";

/** Opens one of the forms in the settings, fills it in by label, and sends it. */
async function add(page: Page, title: string, fields: Record<string, string>): Promise<void> {
  await page.getByRole("button", { name: title }).click();
  const form = page.getByRole("form", { name: title });
  for (const [label, value] of Object.entries(fields))
    await form.getByLabel(label, { exact: true }).fill(value);
  await form.getByRole("button", { name: "Add" }).click();
}

test("a bot is added, a person is paired, and their message lights the bot", async () => {
  const telegram = await startTelegram();
  const rest = gate();
  const { page, server, model } = await openApp({ script: () => ({ text: [rest.opened, "A plan."] }) });
  await page.goto(`${server.url}/settings/channels`);
  await add(page, "Add a bot", { "Bot token": BOT_TOKEN, "API address": telegram.url });
  await expectText(node(page, "channel:telegram"), "@test_bot");

  telegram.write("<b>Stranger</b>", "/plan a visit");
  const person = page.getByRole("listitem").filter({ hasText: "<b>Stranger</b>" });
  await expectText(person, /id 42 on telegram[\s\S]+Asks to pair/);
  expect(model.requests).toEqual([]);
  await person.getByRole("button", { name: "Pair" }).click();
  await expectText(person, "Paired");

  telegram.write("<b>Stranger</b>", "/plan a walk");
  await expectAttribute(wire(page, "channel:telegram", "brain"), "data-look", "running");
  rest.open();
  await expect.poll(() => telegram.sent).toContain("A plan.");

  await person.getByRole("button", { name: "Unpair" }).click();
  await person.waitFor({ state: "detached" });
  await page.getByRole("button", { name: "Remove Telegram" }).click();
  await page.getByRole("button", { name: "Remove", exact: true }).click();
  await node(page, "channel:telegram").waitFor({ state: "detached" });
  expect(server.read("config.yaml")).not.toContain(BOT_TOKEN);
});

test("a schedule shows its next time, runs at a click, and lights the channel that gets its result", async () => {
  const telegram = await startTelegram();
  const rest = gate();
  const { page, server } = await openApp({
    config: `channels:\n  telegram: { token: "${BOT_TOKEN}", api_url: "${telegram.url}", chats: [42] }`,
    script: () => ({ text: [rest.opened, "The plan for the year."] }),
    expectedErrors: /status of 4(00|22)/,
  });
  await page.goto(`${server.url}/settings/schedules`);
  await add(page, "Add a schedule", {
    Name: "new-year",
    When: "sometimes",
    Skill: "planner",
    "Send the result to": "telegram",
  });
  await expectText(page.getByRole("alert"), "sometimes");
  await page.getByLabel("When", { exact: true }).fill("0 8 1 1 *");
  await page.keyboard.press("Enter");
  const schedule = page.getByRole("listitem").filter({ hasText: "new-year" });
  await expectText(schedule, /runs planner[\s\S]+Next: Jan 1, \d{4}, 8:00/);

  await schedule.getByRole("button", { name: "Run now" }).click();
  await expectAttribute(node(page, "channel:schedule"), "data-light", "running");
  await schedule.getByRole("button", { name: "Run now", disabled: true }).waitFor();
  rest.open();
  await expectText(schedule, /Done, .+: The plan for the year/);
  await expect.poll(() => telegram.sent).toEqual(["The plan for the year."]);
  await schedule.getByRole("button", { name: "Pause" }).click();
  await expectText(schedule, "Paused");
  expect(server.read("config.yaml")).toContain(BOT_TOKEN);

  // A replay holds the lights for as long as the test needs.
  await schedule.getByRole("link").click();
  await expectText(node(page, "channel:telegram"), "Sent");
});

test("a webhook made in the page starts its pipeline with the secret that was shown", async () => {
  const { page, server } = await openApp({
    files: { "pipelines/deploy.yaml": "stages: [{ id: plan, skill: planner }]\n" },
    script: () => ({ text: ["On it", gate().opened] }),
  });
  await page.goto(`${server.url}/settings/schedules`);
  await page.getByRole("button", { name: "Add a webhook" }).click();
  await page.getByLabel("Name", { exact: true }).fill("ship");
  await page.getByRole("combobox", { name: "Pipeline" }).selectOption("deploy");
  await page.getByRole("button", { name: "Add", exact: true }).click();
  const secret = await page.locator(".shown-once .row code").innerText();
  const call = await fetch(`${server.url}/hooks/ship`, {
    method: "POST",
    headers: { authorization: `Bearer ${secret}` },
    body: "Version 2",
  });
  expect(call.ok).toBe(true);
  await expectAttribute(wire(page, "channel:webhook", "brain"), "data-look", "running");
});

test("a token has the scopes that were ticked, until it is revoked", async () => {
  const { page, server } = await openApp();
  await page.goto(`${server.url}/settings/tokens`);
  await add(page, "Add a token", { Name: "dashboard" });
  const headers = { authorization: `Bearer ${await page.locator(".shown-once .row code").innerText()}` };
  const status = async (method: string): Promise<number> =>
    (await fetch(`${server.url}/api/skills/planner`, { method, headers })).status;
  expect([await status("GET"), await status("DELETE")]).toEqual([200, 403]);

  await page.getByRole("button", { name: "Revoke dashboard" }).click();
  await page.getByRole("button", { name: "Revoke", exact: true }).click();
  await page.getByText("dashboard", { exact: true }).waitFor({ state: "detached" });
  expect(await status("GET")).toBe(401);
});
