import { expect, test } from "vitest";
import type { PipelineFile } from "../../api/types.gen";
import { chainOf } from "./edit";
import { aligned, detourOf, neighbour } from "./geometry";
import { INPUT, OUTPUT } from "./graph";
import { boxesOf, move, placesOf } from "./layout";

const fork: PipelineFile = {
  stages: [
    { id: "pick", branch: { ask: "Which?", cases: [{ label: "up" }] } },
    { id: "low", skill: "s", after: ["pick.otherwise"] },
    { id: "high", skill: "s", after: ["pick.up"] },
    { id: "both", join: "text", after: ["low", "high"] },
  ],
};

test("a chain is one row between the channel nodes", () => {
  expect(Object.fromEntries(placesOf(chainOf(["a", "b"])))).toEqual({
    [INPUT]: [-176, 0],
    a: [0, 0],
    b: [280, 0],
    [OUTPUT]: [560, 0],
  });
});

test("a branch's followers stand in the order of its ways, and the join between them", () => {
  const top = (id: string): number => placesOf(fork).get(id)?.[1] ?? Number.NaN;
  expect(top("high")).toBeLessThan(top("both"));
  expect(top("both")).toBeLessThan(top("low"));
});

test("a stage typed into a laid-out file goes beside its source and moves nothing", () => {
  const places = placesOf({ ...chainOf(["a", "constructor"]), layout: { a: [40, 400] } });
  expect([places.get("a"), places.get("constructor")]).toEqual([
    [40, 400],
    [320, 400],
  ]);
});

test("Output gives way to a stage that is moved past it", () => {
  expect(placesOf(move(chainOf(["a"]), new Map([["a", [800, 0]]]))).get(OUTPUT)).toEqual([1080, 0]);
});

test("a node dropped nearly level with another joins its row", () => {
  const boxes = boxesOf(chainOf(["a"]));
  expect([aligned([300, 20], boxes), aligned([300, 40], boxes)]).toEqual([
    [300, 0],
    [300, 40],
  ]);
});

test("arrow keys find the nearest node", () => {
  const boxes = boxesOf(fork);
  expect([
    neighbour(boxes, INPUT, "right"),
    neighbour(boxes, "both", "right"),
    neighbour(boxes, INPUT, "left"),
  ]).toEqual(["pick", OUTPUT, undefined]);
});

test("a wire that skips a stage goes around it", () => {
  const boxes = [...boxesOf(chainOf(["a", "b", "c"])).values()];
  expect(detourOf([208, 28], [560, 28], boxes)).toEqual({ left: 280, right: 488, y: -24 });
  expect(detourOf([208, 28], [280, 28], boxes)).toBeUndefined();
});
