// Any sequence of gestures leaves a sound graph, and undo and redo walk through exactly the states that were seen.

import "./equality";
import fc from "fast-check";
import { expect, test } from "vitest";
import type { PipelineFile } from "../../api/types.gen";
import { isPipelineFile } from "./clipboard";
import { EMPTY, edited, openDraft } from "./draft";
import { overlaps } from "./geometry";
import { gesture, perform } from "./gestures";
import { findStage, INPUT, idsOf, isChannel, wiresOf } from "./graph";
import { redo, undo } from "./history";
import { boxesOf, tidy } from "./layout";
import { merge } from "./merge";
import { waysOf } from "./stage";

const gestures = fc.array(gesture, { maxLength: 30, size: "max" });

function faults(file: PipelineFile): string[] {
  const wires = wiresOf(file);
  const found = isPipelineFile(JSON.parse(JSON.stringify(file))) ? [] : ["not a pipeline file"];
  for (const { id, from, way, to } of wires.filter((item) => item.from !== INPUT)) {
    const source = findStage(file, from);
    if (!source || !waysOf(source).includes(way)) found.push(`${id} dangles`);
    if (findStage(file, to)?.from !== undefined) found.push(`${id} leads into an input`);
  }
  for (const { id, unwired, after } of file.stages) if (unwired && after) found.push(`${id} has wires`);
  const ran = new Set([INPUT]);
  for (const _ of file.stages) {
    for (const id of idsOf(file)) if (wires.every(({ from, to }) => to !== id || ran.has(from))) ran.add(id);
  }
  if (ran.size <= file.stages.length) found.push("a cycle");
  const strays = Object.keys(file.layout ?? {}).filter((id) => !isChannel(id) && !findStage(file, id));
  return [...found, ...strays.map((id) => `${id} has only a place`)];
}

const check = <T>(property: fc.IProperty<T>): void => fc.assert(property, { seed: 20270102, numRuns: 100 });

test("every gesture leaves a sound graph, and undo and redo retrace them all", () => {
  check(
    fc.property(gestures, (script) => {
      let draft = openDraft(null);
      const seen = [JSON.stringify(EMPTY)];
      for (const numbers of script) {
        const next = edited(draft, perform(draft.history.present, numbers));
        if (next !== draft) seen.push(JSON.stringify(next.history.present));
        draft = next;
        expect(faults(draft.history.present)).toEqual([]);
      }
      let { history } = draft;
      for (const [step, states] of [
        [undo, seen.toReversed()],
        [redo, seen],
      ] as const) {
        for (const state of states) {
          expect(JSON.stringify(history.present)).toBe(state);
          history = step(history);
        }
      }
    }),
  );
}, 60_000);

test("the automatic layout has no overlap, and every wire runs to the right", () => {
  check(
    fc.property(gestures, (script) => {
      const file = tidy(script.reduce(perform, EMPTY));
      const boxes = boxesOf(file);
      const all = [...boxes.values()];
      expect(all.filter((box) => all.some((other) => other !== box && overlaps(box, other)))).toEqual([]);
      expect(
        wiresOf(file).filter(({ from, to }) => (boxes.get(from)?.x ?? 0) >= (boxes.get(to)?.x ?? 0)),
      ).toEqual([]);
    }),
  );
}, 60_000);

test("a merge of two edits is sound or refused, and a merge with no edit is the other edit", () => {
  check(
    fc.property(gestures, gestures, gestures, (start, left, right) => {
      const base = start.reduce(perform, EMPTY);
      const mine = left.slice(0, 2).reduce(perform, base);
      const theirs = right.slice(0, 2).reduce(perform, base);
      expect(faults(merge(base, mine, theirs) ?? EMPTY)).toEqual([]);
      expect(merge(base, base, theirs)?.stages).toEqual(theirs.stages);
    }),
  );
}, 60_000);
