// Files that runs make, and taking them back.

import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { violations } from "./accessibility";
import { openBoard } from "./board";
import { button, expectAttribute, expectText, gate, openApp, say } from "./harness";
import { clickOn, dropFiles } from "./pointer";
import { AUTONOMOUS, command, PIXEL, WORKBOOK_FILES, WORKBOOK_REQUEST, workbookScript } from "./samples";

test("a dropped CSV becomes a workbook to preview, download and take back", async () => {
  const finish = gate();
  const { page, server } = await openApp({
    script: workbookScript(finish.opened),
    files: WORKBOOK_FILES,
    config: AUTONOMOUS,
    browser: { reducedMotion: "reduce" },
  });
  await dropFiles(page.getByRole("log"), [server.path("desktop/sales.csv")]);
  const turn = await say(page, WORKBOOK_REQUEST);
  const files = turn.getByRole("region", { name: "Files" });
  await expectText(files, /3 files.*sales\.xlsx/s);
  await expectAttribute(turn, "data-status", "running");
  finish.open();
  await expectAttribute(turn, "data-status", "done");

  await page.reload();
  await turn.getByRole("img", { name: "Revenue by region" }).waitFor();
  await turn.locator(".markdown").getByRole("link", { name: "sales.csv" }).waitFor();
  await files.getByRole("button", { name: "Undo", disabled: false }).waitFor();
  expect(await violations(page)).toEqual([]);
  await clickOn(turn.getByRole("link", { name: "The workbook" }));
  const preview = page.getByRole("dialog", { name: "sales.xlsx" });
  await expectText(preview.getByRole("table"), /West\s+46610/);
  await clickOn(button(preview, "Sales"));
  await expectText(preview.getByRole("table"), /North\s+February\s+21150/);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    clickOn(preview.getByRole("link", { name: "Download" })),
  ]);
  expect(download.suggestedFilename()).toBe("sales.xlsx");
  expect(readFileSync(await download.path())).toEqual(readFileSync(server.path("workspace/sales.xlsx")));
  await page.keyboard.press("Escape");

  await clickOn(button(files, "Undo"));
  await expectText(files.getByRole("status"), "Undone");
  expect(existsSync(server.path("workspace/sales.xlsx"))).toBe(false);
  expect(server.read("workspace/notes.md")).toBe(WORKBOOK_FILES["workspace/notes.md"]);
});

test("a link works to a file that was written again with the same bytes", async () => {
  const { page } = await openApp({
    script: ({ toolResults }) =>
      toolResults.length === 0 ? command("echo same > a.md") : { text: "See [the notes](a.md)." },
    files: { "workspace/a.md": "same\n" },
    config: AUTONOMOUS,
  });
  const turn = await say(page, "/code again");
  await expectAttribute(turn, "data-status", "done");
  await clickOn(turn.getByRole("link", { name: "the notes" }));
  await expectText(page.getByRole("dialog", { name: "a.md" }), /same/);
  expect(await turn.getByRole("region", { name: "Files" }).count()).toBe(0);
});

test("among many files one is undone, a later edit is protected, and Retry rewinds the rest", async () => {
  const many = "mkdir parts; for n in $(seq 200); do echo $n > parts/$n.txt; done; echo new > a.md; rm b.md";
  const { page, server, model } = await openApp({
    script: ({ toolResults }) => (toolResults.length === 0 ? command(many) : { text: "Split." }),
    files: { "workspace/a.md": "old\n", "workspace/b.md": "kept\n" },
    config: AUTONOMOUS,
    expectedErrors: /409/,
  });
  const files = (await say(page, "/code split")).getByRole("region", { name: "Files" });
  await button(files, "Undo").waitFor();
  expect(await files.locator(".change").count()).toBe(5);
  await clickOn(button(files, "Show all 202"));
  const changes = page.getByRole("dialog", { name: "Changes to files" });
  await changes.getByLabel("Find a file").fill(".md");
  await clickOn(button(changes, "Diff of a.md"));
  await expectText(changes.locator("pre"), /-old\n\+new/);
  await clickOn(button(changes, "Undo b.md"));
  await expectText(changes.getByRole("listitem", { name: "b.md" }), "Undone");
  expect(server.read("workspace/b.md")).toBe("kept\n");

  server.write("workspace/a.md", "mine\n");
  await clickOn(button(changes, "Undo all"));
  await expectText(changes.getByRole("alert"), /a\.md.*Undo the later change first/s);
  await page.keyboard.press("Escape");
  model.script = () => ({ text: "Left alone." });
  await clickOn(button(page, "Retry"));
  const offer = page.getByRole("dialog", { name: "Rewind the files too?" });
  await clickOn(button(offer, "Rewind the files"));
  await expectText(offer.getByRole("alert"), /a\.md.*The message was not sent/s);
  expect(server.read("workspace/a.md")).toBe("mine\n");

  server.write("workspace/a.md", "new\n");
  await clickOn(button(offer, "Rewind the files"));
  await page.getByText("Left alone.").waitFor();
  expect([server.read("workspace/a.md"), existsSync(server.path("workspace/parts"))]).toEqual([
    "old\n",
    false,
  ]);
});

test("an image that a tool read shows with its call, and so does a model's not seeing it", async () => {
  const { page, model } = await openApp({ files: { "workspace/dot.png": PIXEL } });
  // The model's server refuses the request that has the image, as one without vision does.
  model.script = () =>
    [
      { calls: [{ name: "read_file", arguments: { path: "dot.png" } }] },
      { status: 400, text: "This model does not support image input." },
    ][model.requests.length - 1] ?? { text: "I tried." };
  const turn = await say(page, "/code look");
  await expectAttribute(turn, "data-status", "done");
  const image = turn
    .getByRole("list", { name: "Files from read_file" })
    .getByRole("img", { name: "dot.png" });
  await expect.poll(() => image.evaluate(({ naturalWidth }: HTMLImageElement) => naturalWidth)).toBe(1);
  await expectText(turn.locator(".notice"), /cannot see/);
});

test("files travel through a pipeline, and a part of it runs with them again", async () => {
  const yaml = `stages:
  - { id: a, skill: first }
  - { id: save, tool: write_file, args: { path: all.md, content: "{{input}}" }, after: [a] }
`;
  const { page, server, model, board } = await openBoard(yaml, {
    script: () => ({ text: "Read." }),
    files: { "desktop/tea.txt": "Green", "desktop/coffee.txt": "Black" },
    config: AUTONOMOUS,
  });
  await board.select("a");
  await board.field("Runs").selectOption("files");
  await board.press("Insert {{files}}");
  await dropFiles(board.area, [server.path("desktop/tea.txt"), server.path("desktop/coffee.txt")]);
  await board.run("");
  await board.expectRun("Done");
  expect(model.requests).toHaveLength(2);
  await expectText(board.node("save"), "all.md");
  await expectText(board.inspector.getByRole("region", { name: "Files" }), /1 file.*all\.md/s);
  await clickOn(button(page, "Text and 2 files on Input → a"));
  await expectText(
    board.inspector.getByRole("region", { name: "Files on this wire" }),
    /tea\.txt.*coffee\.txt/s,
  );

  for (const name of ["tea.txt", "coffee.txt"]) await clickOn(button(board.runBar, `Remove ${name}`));
  await board.select("a");
  await board.press("Run stage");
  await expect.poll(() => model.requests.length).toBe(4);
  expect(model.requests.at(-1)?.lastUser).toMatch(/tea\.txt.*coffee\.txt/s);
});
