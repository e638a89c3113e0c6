// For property tests: the board's edits, each chosen, with its targets, by a few random numbers.

import fc from "fast-check";
import type { PipelineFile } from "../../api/types.gen";
import { copy, paste } from "./clipboard";
import * as edit from "./edit";
import { INPUT, idsOf, OUTPUT, type Port, wiresOf } from "./graph";
import { withIdentities } from "./identity";
import { move, tidy } from "./layout";
import { type Blueprint, freeName, waysOf } from "./stage";

const BLUEPRINTS: Blueprint[] = [
  { id: "work", skill: "coder" },
  { id: "constructor", tool: "read_file", args: { path: "{{input}}" } },
  { id: "__proto__", join: "text" },
  { id: "pick", branch: { ask: "Which?", cases: [{ label: "yes" }, { label: "no" }] } },
  { id: "review", approval: "Go on?" },
  { id: "input", from: "webhook" },
  { id: "send", to: "reply" },
];

type Pick = <T>(items: T[]) => T;
type Gesture = (file: PipelineFile, pick: Pick) => PipelineFile;

const ids = (file: PipelineFile): string[] => [...idsOf(file)];
const ports = (file: PipelineFile): Port[] => [
  { from: INPUT, way: null },
  ...file.stages.flatMap((stage) => waysOf(stage).map((way) => ({ from: stage.id, way }))),
];
const some = (file: PipelineFile, pick: Pick): Set<string> =>
  new Set(ids(file).filter(() => pick([true, false, false])));

const add: Gesture = (file, pick) => edit.addStage(file, pick(BLUEPRINTS)).file;
const GESTURES: Gesture[] = [
  add,
  (file, pick) => edit.addAfter(file, pick(BLUEPRINTS), pick(ports(file))).file,
  (file, pick) => edit.insertOnWire(file, pick(BLUEPRINTS), pick(wiresOf(file))).file,
  (file, pick) => edit.connect(file, pick(ports(file)), pick([...ids(file), INPUT, OUTPUT])),
  (file, pick) => edit.disconnect(file, [pick(wiresOf(file))]),
  (file, pick) => edit.removeStages(file, some(file, pick)),
  (file, pick) => edit.renameStages(file, new Map([[pick(ids(file)), freeName("named", idsOf(file))]])),
  (file, pick) => {
    const one = pick(ids(file));
    const other = pick(ids(file));
    return edit.renameStages(
      file,
      new Map([
        [one, other],
        [other, one],
      ]),
    );
  },
  (file, pick) => {
    const stage = pick(file.stages);
    const change = pick([
      { input: "One\nand two" },
      { input: undefined },
      { retries: 2 },
      { tools: undefined },
    ]);
    return stage.skill === undefined ? file : edit.updateStage(file, stage.id, change);
  },
  (file, pick) => edit.relabelCase(file, pick(ids(file)), "yes", pick(["maybe", null])),
  (file, pick) => {
    const stage = pick(file.stages);
    return stage.from === undefined ? edit.approveBefore(file, stage.id).file : file;
  },
  (file, pick) => paste(file, copy(file, some(file, pick)) ?? "")?.file ?? file,
  (file, pick) => move(file, new Map([[pick([...ids(file), INPUT]), [pick([-500, 3, 900]), pick([0, 77])]]])),
  tidy,
];

export const gesture: fc.Arbitrary<number[]> = fc.array(fc.nat(), { minLength: 8, maxLength: 8 });

export function perform(file: PipelineFile, numbers: number[]): PipelineFile {
  let next = 0;
  const pick: Pick = <T>(items: T[]) => items[(numbers[next++ % numbers.length] ?? 0) % items.length] as T;
  return withIdentities((file.stages.length === 0 ? add : pick(GESTURES))(file, pick));
}
