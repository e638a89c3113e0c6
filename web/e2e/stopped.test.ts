// An answer that was stopped, or that broke off, stays on the page.

import { expect, test } from "vitest";
import { expectAttribute, expectText, gate, openApp, say } from "./harness";

test("a stopped answer's text is there after a reload and a restart", async () => {
  const { page, server } = await openApp({
    script: () => ({ text: ["Measure **twice**", gate().opened] }),
    expectedErrors: /net::ERR_|WebSocket/,
  });
  const turn = await say(page, "/plan a shelf");
  await expectText(turn, "Measure twice");
  await page.getByRole("button", { name: "Stop" }).click();
  await expectAttribute(turn, "data-status", "cancelled");
  expect(await turn.locator("strong").allInnerTexts()).toEqual(["twice"]);

  await page.reload();
  await expectText(turn, /Measure twice\s+Cancelled/);
  await server.stop();
  await server.start();
  await page.reload();
  await expectText(turn, /Measure twice\s+Cancelled/);
});

test("an answer that broke off stays beside the cause, until it is resumed", async () => {
  const { page, model } = await openApp({ script: () => ({ text: ["The first half", gate().opened] }) });
  const turn = await say(page, "/plan a shelf");
  await expectText(turn, "The first half");
  model.server.closeAllConnections();
  await expectAttribute(turn, "data-status", "failed");
  await page.reload();
  await expectText(turn, /The first half[\s\S]+Resume/);

  model.script = () => ({ text: "All of it" });
  await turn.getByRole("button", { name: "Resume", exact: true }).click();
  await expectText(turn, "All of it");
  expect(await turn.innerText()).not.toContain("first half");
});
