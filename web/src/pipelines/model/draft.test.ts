import "./equality";
import { describe, expect, test } from "vitest";
import type { PipelineFile } from "../../api/types.gen";
import {
  edited,
  inConflict,
  isDirty,
  openDraft,
  rebased,
  restore,
  snapshot,
  synced,
  type Version,
} from "./draft";
import { addAfter, chainOf, connect, removeStages, updateStage } from "./edit";
import { undo } from "./history";
import { describeChanges, merge } from "./merge";

const base = chainOf(["a", "b"]);
const mine = updateStage(base, "a", { retries: 2 });
const theirs = updateStage(base, "a", { model: "local:big" });
const version = (hash: string, file: PipelineFile, stale = false): Version => ({ hash, file, stale });
const clean = openDraft(version("1", base));
const dirty = edited(clean, mine);

describe("a change of the file", () => {
  test("replaces a canvas that has no unsaved edits", () => {
    const draft = synced(clean, version("2", theirs));
    expect([draft.history.present, isDirty(draft), inConflict(draft)]).toEqual([theirs, false, false]);
  });

  test.each([
    ["an edit", version("2", theirs)],
    ["a broken edit", version("2", base, true)],
    ["a deletion", null],
  ])("is a conflict when it is %s under unsaved edits", (_, disk) => {
    const draft = synced(dirty, disk);
    expect([draft.history.present, draft.base?.hash, inConflict(draft)]).toEqual([mine, "1", true]);
    expect(inConflict(synced(draft, version("1", base)))).toBe(false);
  });

  test("is no conflict when only comments changed", () => {
    const draft = synced(dirty, version("2", base));
    expect([draft.history.present, draft.base?.hash, isDirty(draft)]).toEqual([mine, "2", true]);
  });

  test("is no conflict when it is the canvas's own save, with more typed since", () => {
    const draft = synced(edited(dirty, { ...mine, name: "later" }), version("2", mine), mine);
    expect([draft.history.present.name, inConflict(draft), isDirty(draft)]).toEqual(["later", false, true]);
  });

  test("can be taken, and the taking undone", () => {
    const draft = rebased(synced(dirty, version("2", theirs)), theirs);
    expect([isDirty(draft), inConflict(draft), undo(draft.history).present]).toEqual([false, false, mine]);
  });

  test("while the page was closed is a conflict too", () => {
    const restored = restore(JSON.parse(JSON.stringify(snapshot(dirty))));
    expect(restored?.history.present).toEqual(mine);
    expect(restored && inConflict(synced(restored, version("2", theirs)))).toBe(true);
    expect(restore({ file: { stages: 3 }, base: null })).toBeNull();
  });
});

test("the keystrokes in one field are undone together", () => {
  const typed = ["s", "sh", "ship"].reduce((draft, name) => edited(draft, { ...base, name }, "name"), clean);
  expect(undo(typed.history).present).toBe(clean.history.present);
});

describe("merging", () => {
  const added = addAfter(base, { id: "c", skill: "c" }, { from: "b", way: null }).file;

  test("keeps both edits when they touch different settings", () => {
    expect(merge(base, mine, theirs)?.stages[0]).toEqual({
      id: "a",
      skill: "a",
      retries: 2,
      model: "local:big",
    });
    expect(merge(base, added, theirs)).toEqual({ ...added, stages: [...theirs.stages, added.stages[2]] });
  });

  test("gives up on a collision, a dangling wire or a cycle", () => {
    expect(merge(base, mine, updateStage(base, "a", { retries: 3 }))).toBeNull();
    expect(merge(base, added, removeStages(base, new Set(["b"])))).toBeNull();
    const apart = { stages: base.stages.map(({ id }) => ({ id, skill: id })) };
    const wired = (from: string, to: string): PipelineFile => connect(apart, { from, way: null }, to);
    expect(merge(apart, wired("a", "b"), wired("b", "a"))).toBeNull();
  });

  test("says what changed", () => {
    expect(describeChanges(theirs, added)).toEqual(["changed model of a", "added c", "changed the layout"]);
  });
});
