import { expect, test } from "vitest";
import { openBoard } from "./board";
import { button, expectAttribute, expectText, openApp, say, visit } from "./harness";
import type { Script } from "./model";
import { behindProxy } from "./proxy";

/** Runs one command, and repeats its result. */
function running(call: { command: string; background?: boolean }): Script {
  return ({ toolResults }) =>
    toolResults.length > 0
      ? { text: `Result: ${toolResults[0]}` }
      : { calls: [{ name: "run_command", arguments: call }] };
}

test("a command is paused for each new host, and its connections and the answer that stands are listed", async () => {
  const urls = ["api", "api", "ads"].map((name) => `curl -sS http://${name}.example.test/`);
  const { page } = await openApp({
    variables: await behindProxy(),
    script: running({ command: urls.join("; ") }),
  });
  const turn = await say(page, "/code fetch it");
  await button(turn, "Approve").click();

  const first = turn.getByRole("region", { name: "Let this command reach api.example.test" });
  await expectText(turn.locator(".call"), /run_command[\s\S]+Paused/);
  expect(await turn.locator(".call").count()).toBe(1);
  await first.getByRole("combobox").selectOption("Always for coder");
  await expectText(first, "any command of coder can exchange data with this host");
  await button(first, "Approve").click();
  await button(turn.getByRole("region", { name: "reach ads.example.test" }), "Deny").click();
  await expectAttribute(turn, "data-status", "done");
  await expectText(turn, "hellohello");

  const hosts = /api.example.test 2 connections, port 80\s+ads.example.test\s+Not reached.*did not allow it/;
  await expectText(turn.getByRole("list", { name: "Hosts" }), hosts);
  await turn.getByRole("link", { name: "Run details" }).click();
  await expectText(page.locator(".panel .section-title + .hosts"), hosts);
  await visit(page, "/settings/approvals");
  await expectText(page.getByRole("dialog"), /Commands may reach api.example.test\s+Always for coder/);
});

test("a stage shows its command's question, and its output as it comes and after a reload", async () => {
  const command = "curl -sS http://api.example.test/; while [ -e hold ]; do echo ' again'; sleep 0.1; done";
  const { page, server, board } = await openBoard(
    `stages:\n  - { id: a, tool: run_command, args: { command: "${command}" } }\n`,
    { variables: await behindProxy(), files: { "workspace/hold": "" } },
  );
  await board.run("go");
  await expectText(board.node("a"), "Waiting for your approval");
  await board.select("a");
  await button(board.inspector, "Approve").click();
  await expectText(board.node("a"), "May it reach api.example.test?");
  await button(board.inspector.getByRole("region", { name: "reach api.example.test" }), "Approve").click();
  await expectText(board.node("a").locator(".run-card-text"), "again");
  await expectText(board.inspector.getByLabel("Latest output"), /again\s+again/);

  await page.goto(`${server.url}/settings/sandbox`);
  const listed = page.getByRole("list", { name: "Running commands" });
  await listed.getByRole("link", { name: "started" }).click();
  const output = page.getByLabel("Latest output");
  await expectText(output, /again\s+again/);
  server.remove("workspace/hold");
  await output.waitFor({ state: "detached" });
});

test("a background process is listed with its conversation, leads to its server, and stops", async () => {
  const serve = `require("http").createServer((_, r) => r.end("served")).listen(0, () => console.log("\\x1b[32mup"))`;
  const { page, server } = await openApp({
    config: "permissions: autonomous",
    files: { "workspace/serve.cjs": serve },
    script: running({ command: "node serve.cjs", background: true }),
  });
  await expectAttribute(await say(page, "/code serve it"), "data-status", "done");
  const list = page.getByRole("list", { name: "Background processes" });
  const link = list.getByRole("link", { name: /^127\./ });
  await link.waitFor();
  await page.reload();
  await list.locator("summary").click();
  await expectText(list.getByLabel("Latest output"), /^up$/);
  expect(await (await fetch((await link.getAttribute("href")) ?? "")).text()).toBe("served");

  await button(list, "Stop").click();
  await list.waitFor({ state: "detached" });
  expect(await server.api("GET", "/processes")).toEqual({ processes: [] });
});
