// The page while the server is away, and with a link that no longer logs in.

import type { Route } from "playwright-core";
import { expect, test } from "vitest";
import { expectAttribute, expectText, gate, node, openApp } from "./harness";
import { clickOn, expectValue, typeInto } from "./pointer";

const expectedErrors = /net::ERR_|WebSocket/;
const LOST = "The connection to the server is lost";

test("a first message that is sent before the socket is back shows, with its answer", async () => {
  const { page, server } = await openApp({ expectedErrors });
  // The page asks for the status before it opens another socket.
  await page.route("**/api/status", (route) => route.abort());
  await server.stop();
  await page.getByText(LOST).waitFor();
  await server.start();
  await typeInto(page.getByRole("textbox", { name: "Message" }), "Too early");
  await page.keyboard.press("Enter");
  await expect.poll(() => server.api("GET", "/runs")).toMatchObject({ runs: [{ status: "done" }] });
  await page.unroute("**/api/status");
  await expectText(page.getByRole("log"), /Too early[\s\S]+Done\./);
});

test.each([
  ["Runs", "No runs"],
  ["Settings", "In use"],
  ["Pipeline", "New pipeline"],
])("%s, first opened while the server is down, shows once it is back", async (name, text) => {
  const { page, server } = await openApp({ expectedErrors });
  const assets: string[] = [];
  await server.stop();
  await page.getByText(LOST).waitFor();
  page.on("request", (request) => request.url().includes("/assets/") && assets.push(request.url()));
  await clickOn(page.getByRole("banner").getByRole("link", { name }));
  await page.waitForRequest("**/api/status");
  expect(assets).toEqual([]);
  await server.start();
  await page.getByText(text).first().waitFor();
});

test("a panel whose code fails to arrive breaks nothing, and comes with the server", async () => {
  const { page, server } = await openApp({ expectedErrors });
  const composer = page.getByRole("textbox", { name: "Message" });
  await page.route("**/assets/RunsPanel*", (route) => route.abort(), { times: 1 });
  await clickOn(page.getByRole("link", { name: "Runs" }));
  await page.getByText("A part of the page could not be loaded").waitFor();
  await typeInto(composer, "Still typing");
  await node(page, "brain").waitFor();

  await server.stop();
  await page.getByText(LOST).waitFor();
  await server.start();
  await page.getByText("No runs").waitFor();
  await expectValue(composer, "Still typing");
});

test("a list that could not be loaded fills by itself when the server is back", async () => {
  const { page, server } = await openApp({ expectedErrors });
  await server.api("POST", "/tokens", { name: "dashboard", scopes: ["read"] });
  await page.goto(`${server.url}/settings/general`);
  await page.getByRole("dialog").waitFor();
  await server.stop();
  await clickOn(page.getByRole("link", { name: "API tokens" }));
  await expectText(page.getByRole("alert"), "The server did not answer");
  await server.start();
  await page.getByRole("heading", { name: "dashboard" }).waitFor();
});

test("a login link that was used says so in the page", async () => {
  const { page, server } = await openApp({ expectedErrors: /status of 401|WebSocket/ });
  await page.context().clearCookies();
  // Sent as a browser sends it, because a routed page cannot follow the server's redirect.
  const answer = await fetch(server.loginLink, { headers: { accept: "text/html" }, redirect: "manual" });
  await page.goto(server.url + answer.headers.get("location"));
  await expectText(page.getByRole("main"), /This link was used already[\s\S]+skillwire login/);
  expect((await fetch(server.loginLink)).status).toBe(401);
});

test("a list shows a change that is made while its first answer is on the way", async () => {
  const { page, server } = await openApp();
  const asked = gate();
  const changed = gate();
  // The list asks for no second page after an empty one, so this answer alone would leave it empty.
  async function answerLate(route: Route): Promise<void> {
    const response = await route.fetch();
    asked.open();
    await changed.opened;
    await route.fulfill({ response });
  }
  await page.route("**/api/runs?*", answerLate, { times: 1 });
  await clickOn(page.getByRole("link", { name: "Runs" }));
  await asked.opened;
  await server.api("POST", "/runs", { message: "Meanwhile", wait: true });
  await expectAttribute(node(page, "brain"), "data-light", "used");
  changed.open();
  await expectText(page.getByRole("region", { name: "Runs" }), "Meanwhile");
});
