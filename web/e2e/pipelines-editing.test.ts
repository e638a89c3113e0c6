import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { CHAIN, CHAIN_WIRES, FILE, openBoard, savedStages } from "./board";
import { expectText } from "./harness";

test("saving keeps the file's comments, and editing the file changes the board", async () => {
  const yaml = `# Why this exists.
name: Flow # for display
stages:
  # It starts here.
  - { id: a, skill: first }

  - id: b # the slow one
    skill: second
    after: [a]
# The end.
`;
  const { server, board } = await openBoard(yaml);
  await board.select("b");
  await board.field("Retries").fill("2");
  await board.inspector.getByLabel("Hand on a reply that was cut short").check();
  await board.save();
  expect(server.read(FILE)).toBe(
    yaml.replace("after: [a]\n", "after: [a]\n    retries: 2\n    allow_truncated: true\n"),
  );

  await board.dropFromPalette("third", await board.onWire("a>b"));
  await board.expectWires("$input>a", "a>third", "third>b", "b>$output");
  await board.field("Id").fill("middle");
  await board.save();
  await board.select("b");
  await board.field("Id").fill("slow");
  await board.field("Id").press("Enter");
  await board.save();
  expect(server.read(FILE).match(/#.*/g)).toEqual(yaml.match(/#.*/g));
  expect((await savedStages(server)).map(({ id, after = [] }) => `${after}>${id}`)).toEqual([
    ">a",
    "a>middle",
    "middle>slow",
  ]);

  server.write(FILE, CHAIN);
  await board.expectWires(...CHAIN_WIRES);
  await board.expectFile("Saved");
});

test("an outside edit under unsaved changes is a conflict, and nothing is written until the person chooses", async () => {
  const { page, server, board } = await openBoard(CHAIN);
  const banner = page.getByRole("alert");
  const conflict = async (retries: string, outside: string): Promise<void> => {
    await board.field("Retries").fill(retries);
    server.write(FILE, outside);
    await board.expectFile("Conflict");
  };
  await board.select("a");
  const theirs = CHAIN.replace("skill: third", "skill: first");
  await conflict("1", theirs);
  await expectText(banner, "In the file: changed skill of c");
  await page.keyboard.press("Control+s");
  await page.getByText("Choose above").waitFor();
  expect(server.read(FILE)).toBe(theirs);
  await banner.getByRole("button", { name: "Keep both" }).click();
  await board.save();
  expect(await savedStages(server)).toMatchObject([{ retries: 1 }, {}, { skill: "first" }]);

  await conflict("2", server.read(FILE).replace("retries: 1", "retries: 3"));
  expect(await banner.getByRole("button", { name: "Keep both" }).count()).toBe(0);
  await banner.getByRole("button", { name: "Use the file's" }).click();
  await board.expectFile("Saved");
  expect(await board.field("Retries").inputValue()).toBe("3");

  await conflict("4", CHAIN);
  await banner.getByRole("button", { name: "Overwrite with mine" }).click();
  await board.expectFile("Saved");
  expect(server.read(FILE)).toContain("retries: 4");
});

test("a broken or deleted file is shown, and the board keeps the last valid version", async () => {
  const { page, server, board } = await openBoard(CHAIN);
  server.write(FILE, CHAIN.replace("after: [b]", "afer: [b]"));
  await board.expectFile("File broken");
  await expectText(page.getByRole("alert"), /Line 4.*afer/);
  await board.expectWires(...CHAIN_WIRES);
  await board.run("go");
  await board.expectRun("Done");
  await page.getByRole("button", { name: "Replace it with the canvas" }).click();
  await board.expectFile("Saved");
  expect(server.read(FILE)).toBe(CHAIN);

  server.remove(FILE);
  await page.getByRole("button", { name: "Save it again" }).click();
  await board.expectFile("Saved");
  expect(await savedStages(server)).toHaveLength(3);

  await board.inspector.getByRole("button", { name: "Settings" }).click();
  await board.inspector.getByRole("button", { name: "Delete pipeline" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await page.getByRole("button", { name: "New pipeline" }).waitFor();
  expect(existsSync(server.path(FILE))).toBe(false);
});

test("a file that has never loaded is listed, and says why", async () => {
  const { page } = await openBoard(CHAIN, { files: { "pipelines/never.yaml": "stages: [" } });
  await page.getByRole("link", { name: "Pipelines" }).click();
  await page.getByRole("link", { name: /never.*File broken/ }).click();
  await expectText(page.getByRole("alert"), "no valid version");
});

test("unsaved work outlives other views and a reload", async () => {
  const { page, server, board } = await openBoard(CHAIN);
  await board.select("b");
  await page.keyboard.press("Delete");
  await page.getByRole("link", { name: "Constellation" }).click();
  await page.getByRole("link", { name: "Pipeline", exact: true }).click();
  await page.getByRole("link", { name: /flow.*Unsaved/ }).click();
  await page.getByRole("button", { name: "Undo" }).click();
  await board.expectWires(...CHAIN_WIRES);
  await page.getByRole("button", { name: "Redo" }).click();
  await page.reload();
  await board.expectWires("$input>a", "a>c", "c>$output");
  await board.expectFile("Unsaved");
  expect(server.read(FILE)).toBe(CHAIN);
});

test("stages are selected, copied, moved and dropped on a wire with the mouse", async () => {
  const { page, server, board } = await openBoard(CHAIN);
  await board.drag(
    await board.pointIn(board.node("a"), 0.5, -1),
    await board.pointIn(board.node("b"), 0.5, 1.5),
  );
  await expectText(board.inspector, "2 stages selected");
  await page.keyboard.press("Control+c");
  await page.keyboard.press("Control+v");
  await board.expectWires(...CHAIN_WIRES, "$input>a-2", "a-2>b-2", "b-2>$output");

  await page.keyboard.press("Escape");
  await board.select("a-2");
  await page.keyboard.press("Control+x");
  await board.drag(await board.pointIn(board.node("b-2")), await board.onWire("b>c"));
  await board.expectWires("$input>a", "a>b", "b>b-2", "b-2>c", "c>$output");

  await page.keyboard.press("f");
  await board.drag(await board.pointIn(board.handle("a")), await board.pointIn(board.area, 0.4, 0.7));
  await page.keyboard.type("join");
  await page.keyboard.press("Enter");
  await board.save();
  expect((await savedStages(server)).at(-1)).toEqual({ id: "join", join: "text", after: ["a"] });

  const before = await board.pointIn(board.node("join"));
  await board.drag(before, { x: before.x + 80, y: before.y + 40 });
  await board.save();
  await page.keyboard.press("Control+z");
  await expect.poll(() => board.pointIn(board.node("join"))).toEqual(before);
});

test("a pipeline is edited, saved and run by keyboard alone", async () => {
  const { page, server, board } = await openBoard("stages:\n  - { id: a, skill: first }\n");
  const press = async (...keys: string[]): Promise<void> => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const choose = async (key: string, text: string): Promise<void> => {
    await press(key);
    await page.keyboard.type(text);
    await press("Enter");
  };
  await press("ArrowRight", "ArrowRight");
  await choose("a", "third");
  await press("ArrowLeft", "w");
  await choose("a", "second");
  await board.expectWires("$input>a", "a>second", "second>third", "third>$output");
  await choose("g", "a");
  await choose("c", "third error");
  await board.expectWires("$input>a", "a>second", "second>third", "a.error>third", "third>$output");
  await press("Delete", "Control+z", "Control+Shift+z");
  await choose("g", "second");
  await press("Enter", "Control+a");
  await page.keyboard.type("middle");
  await press("Escape", "Alt+ArrowDown", "l", "Control+Enter");
  await page.keyboard.type("go");
  await press("Enter");
  await board.expectRun("Done");
  expect(await savedStages(server)).toEqual([
    { id: "a", skill: "first" },
    { id: "middle", skill: "second", after: ["a"] },
    { id: "third", skill: "third", after: ["middle"] },
  ]);
});

test("the inspector writes every setting of a stage", async () => {
  const { page, server, board } = await openBoard("stages:\n  - { id: a, skill: coder }\n", {
    files: { "pipelines/inner.yaml": CHAIN },
  });
  const add = (name: string): Promise<void> =>
    page.getByRole("complementary", { name: "Palette" }).getByRole("option", { name, exact: true }).click();
  const choose = (name: string, value: string): Promise<unknown> => board.field(name).selectOption(value);
  await board.field("Trigger").fill("/flow *");
  await board.select("a");
  await board.inspector.getByLabel("Limit the tools").check();
  await board.inspector.getByRole("button", { name: "Remove write_file" }).click();
  await expect
    .poll(() => board.inspector.getByLabel("Effective tools").innerText())
    .toMatch(/^(?!.*write_file).*read_file/s);
  await choose("Runs", "each");
  const settings = {
    "Field with the list": "todo",
    "Items at once": "2",
    Model: "test:other",
    "Timeout in seconds": "0.5",
    "Output schema": '{"type":"object"}',
  };
  for (const [label, text] of Object.entries(settings)) await board.field(label).pressSequentially(text);
  await add("inner");
  await choose("Runs", "loop");
  await board.field("JSON field").fill("score");
  await board.field("Equals").fill("10");
  await add("Classify");
  await board.inspector.getByRole("button", { name: "Add a case" }).click();
  await add("write_file");
  await board.field("path").fill("out.md");
  await add("Send");
  await board.save();

  expect(server.read(FILE)).toMatch(/trigger: "?\/flow \*/);
  expect(await savedStages(server)).toMatchObject([
    {
      tools: expect.not.arrayContaining(["write_file"]),
      for_each: { field: "todo", concurrency: 2 },
      model: "test:other",
      timeout: 0.5,
      schema: { type: "object" },
    },
    { pipeline: "inner", after: ["a"], loop: { max: 3, until: { field: "score", equals: 10 } } },
    { branch: { cases: [{ label: "question" }, { label: "task" }, { label: "case" }] } },
    { tool: "write_file", after: ["classify.question"], args: { path: "out.md", content: "{{input}}" } },
    { to: "reply", after: ["write_file"] },
  ]);
});

test("a graph of 500 stages draws only what is in view, and can be edited and run", async () => {
  const stages = Array.from(
    { length: 500 },
    (_, i) => `  - { id: s${i}, skill: first${i < 5 ? "" : `, after: [s${i - 5}]`} }\n`,
  );
  const { page, server, model, board } = await openBoard(`stages:\n${stages.join("")}`, {
    script: () => ({ text: "ok" }),
  });
  await page.keyboard.press("g");
  await page.keyboard.type("s499");
  await page.keyboard.press("Enter");
  await board.field("Template").fill("the last");
  await board.run("go");
  await board.expectRun("Done");
  await board.expectStages({ s499: "done" });
  expect(await board.area.getByRole("region").count()).toBeLessThan(50);
  expect(model.requests).toHaveLength(500);
  expect(server.read(FILE)).toContain("{ id: s499, skill: first, after: [s494], input: the last }");
});

test("a stage with no footer has a way out for errors too, and the history takes a save back", async () => {
  const yaml =
    "# Mine\nstages:\n  - { id: all, join: text }\n  - { id: a, skill: first }\nlayout: { all: [0, 0], a: [320, 160] }\n";
  const { page, server, board } = await openBoard(yaml);
  await board.wire("all", "a", "error");
  await board.save();
  expect(server.read(FILE)).toContain("all.error");

  await page.getByRole("button", { name: "History" }).click();
  await page.getByText("Changed in the page").click();
  await page.getByRole("button", { name: "Restore before" }).click();
  await expect.poll(() => server.read(FILE)).toBe(yaml);
  await page.keyboard.press("Escape");
  await board.expectWires("$input>all", "$input>a", "all>$output", "a>$output");
});
