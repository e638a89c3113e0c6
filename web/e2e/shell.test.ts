// The first visit, settings, logging in, and a connection that breaks.

import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import { manySkills } from "./demo";
import { expectAttribute, expectText, gate, node, openApp, say } from "./harness";

test("the first visit offers a running provider, tests it and saves it", async () => {
  const { page, server, model } = await openApp({
    unconfigured: true,
    script: () => ({ status: 400, text: "The model is not loaded" }),
    expectedErrors: /status of [45]/,
  });
  const dialog = page.getByRole("dialog", { name: "Choose a model" });
  await expectText(dialog, /tiny[\s\S]+cannot use tools/);
  const use = dialog.getByRole("form", { name: "Ollama" }).getByRole("button", { name: "Use" });
  await use.click();
  await expectText(dialog.getByRole("alert"), "The model is not loaded");
  expect(server.read("config.yaml")).not.toContain("ollama");

  model.script = () => ({ text: "Hello from the real one." });
  await use.click();
  await dialog.waitFor({ state: "detached" });
  expect(server.read("config.yaml")).toContain("ollama:scripted");
  await expectText(node(page, "brain"), "scripted");
  await expectText(await say(page, "Hello"), "Hello from the real one.");
});

test("whoever keeps the starter is asked only once, and still reminded", async () => {
  const { page } = await openApp({ unconfigured: true });
  await page.getByRole("button", { name: "Continue with the starter" }).click();
  await page.reload();
  await page.getByRole("link", { name: "Choose a real model" }).click();
  await page.getByRole("form", { name: "Anthropic" }).waitFor();
  expect(await page.getByRole("dialog").count()).toBe(1);
});

test("directives reach the prompt, and never overwrite an outside edit unasked", async () => {
  const { page, server, model } = await openApp({ expectedErrors: /status of 409/ });
  await page.goto(`${server.url}/settings/directives`);
  await page.getByRole("textbox", { name: "Directives" }).fill("Answer in rhyme.");
  await server.api("PUT", "/directives", { content: "From elsewhere." });
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await page.getByText("changed elsewhere").waitFor();
  expect(await server.api("GET", "/directives")).toMatchObject({ content: "From elsewhere." });

  await page.getByRole("button", { name: "Save mine over it" }).click();
  await page.getByText("Saved", { exact: true }).waitFor();
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await expectText(await say(page, "Hello"), "Done.");
  expect(model.requests[0]?.system).toContain("Answer in rhyme.");

  await page.goto(`${server.url}/settings/directives`);
  await page.getByRole("dialog").getByText("History").click();
  await page.getByText("Changed in the page").first().click();
  await page.getByRole("button", { name: "Undo" }).click();
  await expect
    .poll(() => page.getByRole("textbox", { name: "Directives" }).inputValue())
    .toBe("From elsewhere.");
});

test("without a login the page says how to get one, and goes on once it has one", async () => {
  const { page } = await openApp({ expectedErrors: /status of 401|WebSocket/ });
  const cookies = await page.context().cookies();
  await page.context().clearCookies();
  await page.reload();
  await expectText(page.getByRole("main"), "skillwire login");
  await page.context().addCookies(cookies);
  await node(page, "brain").waitFor();
});

test("a lost connection shows, and mends itself with nothing missed", async () => {
  const { page, server, model } = await openApp({ expectedErrors: /net::ERR_|WebSocket/ });
  await expectText(await say(page, "Before the crash"), "Done.");
  model.script = () => ({ text: ["Half a", gate().opened] });
  const turn = await say(page, "/plan during the crash");
  await expectText(turn, "Half a");

  await server.stop();
  const banner = page.getByText("The connection to the server is lost");
  await banner.waitFor();
  const composer = page.getByRole("textbox", { name: "Message" });
  await composer.fill("Into the void");
  await composer.press("Enter");
  await expectText(page.getByRole("alert"), "The server did not answer");
  expect(await composer.inputValue()).toBe("Into the void");

  server.write("skills/late.yaml", "name: late\ndescription: Saved meanwhile\npersonality: Help.\n");
  model.script = () => ({ text: "A whole plan." });
  await server.start();
  await banner.waitFor({ state: "detached" });
  await expectText(node(page, "skill:late"), "Saved meanwhile");
  await expectAttribute(turn, "data-status", "done");
  const mended = await page.getByRole("log").innerText();
  expect(mended).toMatch(/Before the crash[\s\S]+A whole plan\./);
  await page.reload();
  await expect.poll(() => page.getByRole("log").innerText()).toBe(mended);
});

test("a reload in the middle of a reply shows its text once", async () => {
  const rest = gate();
  const { page } = await openApp({
    script: () => ({ text: ["One ", "two ", rest.opened, "three", gate().opened] }),
  });
  const reply = (await say(page, "/plan to count")).locator(".markdown");
  await expectText(reply, "One two");
  await page.reload();
  await expectText(reply, "One two");
  rest.open();
  await expectText(reply, /^One two three$/);
});

test("indexing shows its progress until it is done", async () => {
  const { page, server, model } = await openApp({ config: "routing: { encoder: 'test:vectors' }" });
  const embedded = gate();
  await page.getByRole("textbox", { name: "Message" }).fill("This wakes the encoder");
  await expect.poll(() => server.api("GET", "/status")).toMatchObject({ index: "ready" });
  model.embedded = embedded.opened;
  for (const [path, text] of Object.entries(manySkills(300))) server.write(`staged/${path}`, text);
  renameSync(server.path("staged/skills"), server.path("skills/many"));
  const progress = page.getByRole("progressbar", { name: "Indexing skills" });
  await expectText(progress, /\d+ of \d+/);
  embedded.open();
  await progress.waitFor({ state: "detached" });
});

test("settings change the tier and add an MCP server, and keep the file's comments", async () => {
  const { page, server } = await openApp({ config: "# Mine" });
  await page.goto(`${server.url}/settings/approvals`);
  await page.getByRole("radio", { name: /^Restricted/ }).click();
  await page.getByRole("radio", { name: /^Restricted/, checked: true }).waitFor();

  await page.getByRole("link", { name: "Tools" }).click();
  await page.getByRole("button", { name: "Add an MCP server" }).click();
  await page
    .getByRole("textbox", { name: "Its JSON" })
    .fill('{"mcpServers": {"notes": {"command": "no-such-program"}}}');
  await page.getByRole("button", { name: "Add" }).click();
  await expectText(node(page, "tool:mcp:notes"), "no-such-program");
  for (const line of ["# Mine", "permissions: restricted"])
    expect(server.read("config.yaml")).toContain(line);

  await page.getByRole("button", { name: "Remove notes" }).click();
  await page.getByRole("button", { name: "Remove", exact: true }).click();
  await node(page, "tool:mcp:notes").waitFor({ state: "detached" });
});
