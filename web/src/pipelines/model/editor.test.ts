import "./equality";
import { expect, test, vi } from "vitest";
import { openDraft } from "./draft";
import { chainOf } from "./edit";
import { Editor } from "./editor";
import { INPUT } from "./graph";

function open(): Editor {
  const disk = { hash: "1", stale: false, file: chainOf(["a", "b", "c"]) };
  return new Editor("test", openDraft(disk), vi.fn());
}

const selected = (editor: Editor): string[] => [...editor.state.selection];

test("a new stage goes after the selected stage, or on the selected wire", () => {
  const editor = open();
  editor.select(["c"]);
  editor.add({ id: "x", skill: "x" });
  editor.select(["a"]);
  editor.nextWire();
  editor.add({ id: "y", skill: "y" });
  expect(editor.file.stages.map(({ id, after = [] }) => `${after}>${id}`)).toEqual([
    ">a",
    "a>y",
    "y>b",
    "b>c",
    "c>x",
  ]);
  expect(selected(editor)).toEqual(["y"]);
});

test("arrows start at Input, and extend the selection with Shift", () => {
  const editor = open();
  editor.step("right", false);
  expect(selected(editor)).toEqual([INPUT]);
  editor.step("right", false);
  editor.step("right", true);
  expect(selected(editor)).toEqual(["a", "b"]);
});

test("undoing back to the saved content leaves nothing to save, and nothing selected that is gone", () => {
  const editor = open();
  editor.add({ id: "x", skill: "x" });
  expect(editor.state.dirty).toBe(true);
  editor.undo();
  expect([editor.state.dirty, selected(editor)]).toEqual([false, []]);
});

test("a gesture that cannot work says why and leaves no step to undo", () => {
  const editor = open();
  editor.connect({ from: "c", way: null }, "a");
  editor.remove(new Set([INPUT, "c>$output"]));
  expect(editor.refuse).toHaveBeenCalledTimes(2);
  expect(editor.state.draft.history.past).toEqual([]);
});

test("a renamed stage keeps its pin and stays selected", () => {
  const editor = open();
  editor.select(["b"]);
  editor.pin("b", "text");
  editor.rename("b", "z");
  expect([selected(editor), [...editor.state.pins]]).toEqual([["z"], [["z", "text"]]]);
});

test("an edit of one stage in 500 gives a new identity to that node alone", () => {
  const editor = new Editor(
    "big",
    openDraft(null, chainOf(Array.from({ length: 500 }, (_, i) => `s${i}`))),
    vi.fn(),
  );
  const before = editor.state.scene;
  editor.update("s250", { retries: 1 });
  const { nodes, wires } = editor.state.scene;
  expect([...nodes.keys()].filter((id) => nodes.get(id) !== before.nodes.get(id))).toEqual(["s250"]);
  expect([...wires.keys()].filter((id) => wires.get(id) !== before.wires.get(id))).toEqual([]);
});
