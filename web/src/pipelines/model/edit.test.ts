import { describe, expect, test } from "vitest";
import type { PipelineFile, Stage } from "../../api/types.gen";
import { copy, paste } from "./clipboard";
import {
  addAfter,
  approveBefore,
  chainOf,
  connect,
  disconnect,
  insertOnWire,
  relabelCase,
  removeStages,
  renameStages,
} from "./edit";
import { findStage, INPUT, OUTPUT, wire, wireRefusal, wiresOf } from "./graph";

const wires = (file: PipelineFile): string[] => wiresOf(file).map(({ id }) => id);
const out = (from: string, way: string | null = null): { from: string; way: string | null } => ({
  from,
  way,
});
const chain = chainOf(["a", "b", "c"]);
const triage: Stage = { id: "triage", branch: { cases: [{ label: "urgent", when: { contains: "now" } }] } };

describe("wiring", () => {
  test("first and last stages are wired to the channel nodes", () => {
    expect(wires(chain)).toEqual(["$input>a", "a>b", "b>c", "c>$output"]);
  });

  test("wiring from channel to channel writes only `after`", () => {
    let file: PipelineFile = { stages: ["a", "b", "c"].map((id) => ({ id, skill: id })) };
    for (const [from, to] of [
      [INPUT, "a"],
      ["a", "b"],
      ["b", "c"],
      ["c", OUTPUT],
    ] as const) {
      file = connect(file, out(from), to);
    }
    expect(file).toEqual(chain);
  });

  test("a wire that would close a cycle is refused with the reason", () => {
    expect(wireRefusal(chain, out("c"))("a")).toContain("cycle");
    expect(connect(chain, out("c"), "a")).toBe(chain);
  });

  test("a stage in the middle reaches the channels through `from` and `to` stages", () => {
    const file = connect(connect(chain, out(INPUT), "b"), out("b"), OUTPUT);
    expect(file.stages).toEqual([
      { id: "a", skill: "a", after: ["start"] },
      { id: "b", skill: "b", after: ["a", "start"] },
      { id: "c", skill: "c", after: ["b"] },
      { id: "start", from: "any" },
      { id: "reply", to: "reply", after: ["b"] },
    ]);
    expect(connect(file, out("b"), OUTPUT)).toBe(file);
  });

  test("removing the last wire in leaves the stage unwired", () => {
    expect(findStage(disconnect(chain, [wire(out("a"), "b")]), "b")).toStrictEqual({
      id: "b",
      skill: "b",
      unwired: true,
    });
  });
});

describe("inserting and removing", () => {
  test.each([
    [wire(out(INPUT), "a"), ["$input>x", "x>a", "a>b", "b>c", "c>$output"]],
    [wire(out("a"), "b"), ["$input>a", "a>x", "x>b", "b>c", "c>$output"]],
    [wire(out("c"), OUTPUT), ["$input>a", "a>b", "b>c", "c>x", "x>$output"]],
  ])("a stage dropped on $id goes between its ends", (target, expected) => {
    const { file } = insertOnWire(chain, { id: "x", skill: "x" }, target);
    expect(wires(file)).toEqual(expected);
    expect(file.stages.map(({ id }) => file.layout?.[id])).toEqual([
      [0, 0],
      [280, 0],
      [560, 0],
      [840, 0],
    ]);
    expect(removeStages(file, new Set(["x"])).stages).toEqual(chain.stages);
  });

  test("a branch on a wire leads on through its first case", () => {
    expect(wires(insertOnWire(chain, triage, wire(out("a"), "b")).file)).toContain("triage.urgent>b");
  });

  test("an approval takes over every wire into the stage", () => {
    const { file, id } = approveBefore(connect(chain, out("a"), "c"), "c");
    expect(findStage(file, id)?.after).toEqual(["b", "a"]);
    expect(findStage(file, "c")?.after).toEqual([id]);
  });

  test("what hung on a removed stage's error does not run on success instead", () => {
    const { file } = addAfter(chain, { id: "rescue", skill: "r" }, out("b", "error"));
    expect(findStage(removeStages(file, new Set(["b"])), "rescue")?.after).toBeUndefined();
  });
});

describe("names", () => {
  test("a renamed stage is followed in wires, templates and the layout", () => {
    const file: PipelineFile = {
      stages: [
        { id: "a", skill: "a" },
        {
          id: "b",
          tool: "t",
          after: ["a.error"],
          input: "{{a}} {{ a.x }} {{ab}} a {{files:a}} {{files:ab}} {{files}}",
          args: { k: ["{{a}}", 1] },
        },
      ],
      layout: { a: [1, 2] },
    };
    expect(renameStages(file, new Map([["a", "z"]]))).toEqual({
      stages: [
        { id: "z", skill: "a" },
        {
          id: "b",
          tool: "t",
          after: ["z.error"],
          input: "{{z}} {{ z.x }} {{ab}} a {{files:z}} {{files:ab}} {{files}}",
          args: { k: ["{{z}}", 1] },
        },
      ],
      layout: { z: [1, 2] },
    });
  });

  test("a case's wires follow its label, and go with it", () => {
    const file: PipelineFile = { stages: [triage, { id: "b", skill: "b", after: ["triage.urgent"] }] };
    expect(wires(relabelCase(file, "triage", "urgent", "hot"))).toContain("triage.hot>b");
    expect(findStage(relabelCase(file, "triage", "urgent", null), "b")?.unwired).toBe(true);
  });

  test("ids stay clear of each other and of the words that templates use", () => {
    expect(chainOf(["a", "a", "message"]).stages.map(({ id }) => id)).toEqual(["a", "a-2", "message-2"]);
  });
});

describe("clipboard", () => {
  test("pasted stages keep the wires and templates among them, under new ids", () => {
    const file = {
      stages: chain.stages.map((stage) =>
        stage.id === "c" ? { ...stage, input: "{{b}} {{files:b}}" } : stage,
      ),
    };
    const pasted = paste(file, copy(file, new Set(["b", "c", INPUT])) ?? "");
    expect(pasted?.file.stages.slice(3)).toEqual([
      { id: "b-2", skill: "b", unwired: true },
      { id: "c-2", skill: "c", after: ["b-2"], input: "{{b-2}} {{files:b-2}}" },
    ]);
  });

  test.each([
    "hello",
    "null",
    '{"stages":[]}',
    '{"stages":[{"id":1}]}',
    '{"stages":[{"id":"a","branch":{}}]}',
    '{"stages":[{"id":"a"},{"id":"a"}]}',
    '{"stages":[{"id":"a","constructor":1}]}',
  ])("%s is not pasted", (text) => {
    expect(paste(chain, text)).toBeNull();
  });
});
