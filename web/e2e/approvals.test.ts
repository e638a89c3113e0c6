import { expect, test } from "vitest";
import { expectAttribute, expectText, node, openApp, say } from "./harness";
import type { Script } from "./model";

/** Writes the message's last word into a file of that name, and then repeats what came of it. */
const writer: Script = ({ lastUser, toolResults }) => {
  const word = lastUser.trim().split(/\s/).at(-1);
  const call = { name: "write_file", arguments: { path: `${word}.md`, content: `${word}\n` } };
  return toolResults.length > 0 ? { text: `Result: ${toolResults[0]}` } : { calls: [call] };
};

test("a write shows its diff, and a denial's reason goes back to the model", async () => {
  const { page, server, model } = await openApp({
    script: writer,
    files: { "workspace/new.md": "old\u202E\n" },
  });
  const turn = await say(page, "/code new");
  await expectText(turn.locator('.diff-line[data-tone="danger"]'), "-old‹U+202E›");
  await expectText(turn.locator('.diff-line[data-tone="ok"]'), "+new");
  await expectText(node(page, "skill:coder"), /new\.md[\s\S]+Waiting/);

  await turn.getByRole("button", { name: "Deny" }).click();
  await page.keyboard.type("Keep the old text");
  await page.keyboard.press("Enter");
  await expectAttribute(turn, "data-status", "done");
  expect(model.requests.at(-1)?.toolResults[0]).toContain("Keep the old text");
  expect(server.read("workspace/new.md")).toBe("old\u202E\n");
});

test("an approval for always holds until it is revoked", async () => {
  const { page, server } = await openApp({ script: writer });
  const first = await say(page, "/code one");
  await first.getByRole("combobox").selectOption("Always for coder");
  await first.getByRole("button", { name: "Approve" }).click();
  await expectAttribute(first, "data-status", "done");
  await expectAttribute(await say(page, "/code two"), "data-status", "done");
  expect([server.read("workspace/one.md"), server.read("workspace/two.md")]).toEqual(["one\n", "two\n"]);

  await page.goto(`${server.url}/settings/approvals`);
  await expectText(page.getByRole("dialog"), /write_file\s+Always for coder/);
  await page.getByRole("button", { name: "Revoke" }).click();
  await page.getByText("No standing approvals").waitFor();
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await expectAttribute(await say(page, "/code three"), "data-status", "waiting");
});

test("a command from another channel waits in the inbox, across a restart", async () => {
  const { page, server } = await openApp({
    script: ({ toolResults }) =>
      toolResults.length > 0
        ? { text: "Ran." }
        : { calls: [{ name: "run_command", arguments: { command: "echo six times seven" } }] },
    expectedErrors: /net::ERR_|WebSocket/,
  });
  const run = await server.api<{ id: string }>("POST", "/runs", { message: "/code multiply", wait: true });
  await server.stop();
  await server.start();
  await page.getByRole("link", { name: "Approvals 1" }).click();
  const inbox = page.getByRole("region", { name: "Approvals" });
  await expectText(inbox.locator("pre"), "echo six times seven");
  await inbox.getByRole("button", { name: "Approve" }).click();
  await inbox.getByText("Nothing waits for you").waitFor();
  await expect
    .poll(() => server.api("GET", `/runs/${run.id}`))
    .toMatchObject({ status: "done", output: "Ran." });
});

test("a question is answered with one of its options", async () => {
  const { page } = await openApp({
    files: { "skills/asker.yaml": "name: asker\ndescription: Asks\npersonality: Ask.\ntools: [ask_user]\n" },
    script: ({ toolResults }) =>
      toolResults.length > 0
        ? { text: `Heard: ${toolResults[0]}` }
        : {
            calls: [{ name: "ask_user", arguments: { question: "Which colour?", options: ["Red", "Teal"] } }],
          },
  });
  const turn = await say(page, "/asker paint it");
  await expectText(turn.locator(".approval"), "Which colour?");
  await turn.getByRole("button", { name: "Teal" }).click();
  await expectText(turn, /Heard: .*Teal/);
});

test("a run that a crash interrupted during a command waits to be resumed", async () => {
  const command = "touch began; while [ -e hold ]; do sleep 0.1; done";
  const { page, server } = await openApp({
    config: "permissions: autonomous",
    files: { "workspace/hold": "" },
    script: ({ toolResults }) =>
      toolResults.length > 0
        ? { text: "Finished." }
        : { calls: [{ name: "run_command", arguments: { command } }] },
    expectedErrors: /net::ERR_|WebSocket/,
  });
  const turn = await say(page, "/code wait");
  await expect.poll(() => server.read("workspace/began")).toBe("");
  await server.stop();
  server.remove("workspace/hold");
  await server.start();
  await expectAttribute(turn, "data-status", "interrupted");
  await turn.getByRole("button", { name: "Resume", exact: true }).click();
  await expectText(turn, "Finished.");
});

test("an approval for always holds for a pipeline's tool stage", async () => {
  const stage = "{ id: save, tool: write_file, args: { path: note.md, content: '{{message}}' } }";
  const { page, server } = await openApp({
    files: { "pipelines/note.yaml": `trigger: /note\nstages: [${stage}]` },
  });
  const first = await say(page, "/note one");
  await first.getByRole("combobox").selectOption("Always for the stage save");
  await first.getByRole("button", { name: "Approve" }).click();
  await expectAttribute(first, "data-status", "done");
  await expectAttribute(await say(page, "/note two"), "data-status", "done");
  expect(server.read("workspace/note.md")).toBe("two");

  await page.goto(`${server.url}/settings/approvals`);
  await expectText(page.getByRole("dialog"), /write_file\s+Always for the stage save of note/);
});
