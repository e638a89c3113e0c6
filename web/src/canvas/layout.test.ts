import fc from "fast-check";
import { expect, test } from "vitest";
import { skillNamed } from "../skills/fixture";
import { type Box, clusterBox, overlaps } from "./geometry";
import { arrange, drop, type Layout, type Placeable, placesOf, updateLayout } from "./layout";
import { middleRowBoxes, sceneOf } from "./scene";

const MIDDLE_ROW_EDGE = { toolGroups: [..."abcdefghijklmnopqrst"], channels: [..."abcdefghi"] };

function item(index: number, topics = 7): Placeable {
  const skill = skillNamed(`s${index}`, { tags: index % 5 === 0 ? [] : [`topic${index % topics}`] });
  return { key: `skill:${skill.id}`, path: skill.path, skill };
}

const items = (count: number, topics?: number): Placeable[] =>
  Array.from({ length: count }, (_, index) => item(index, topics));

function overlapping(boxes: Box[]): [Box, Box] | undefined {
  boxes.sort((a, b) => a.x - b.x);
  for (const [index, box] of boxes.entries()) {
    for (
      let next = index + 1, other = boxes[next];
      other && other.x < box.x + box.width;
      other = boxes[++next]
    ) {
      if (overlaps(box, other)) return [box, other];
    }
  }
}

const everything = (layout: Layout): Box[] => [
  ...placesOf(layout).values(),
  ...middleRowBoxes(MIDDLE_ROW_EDGE).values(),
];

test.each([0, 5, 16, 17, 50, 1000, 10_000])("%i skills each get a place, and nothing overlaps", (count) => {
  const layout = arrange(items(count, 40), "/skills");
  expect(placesOf(layout).size).toBe(count);
  expect(overlapping(everything(layout))).toBeUndefined();
  expect(overlapping(layout.clusters.map((_, index) => clusterBox(layout.grid, index)))).toBeUndefined();
});

test("whatever is added, removed or dragged, no other card moves and none overlap", () => {
  const offset = fc.integer({ min: -1500, max: 1500 });
  const change = fc.record({
    index: fc.nat(70),
    to: fc.option(fc.record({ x: offset, y: offset }), { freq: 2 }),
  });
  const holds = fc.property(
    fc.nat(50),
    fc.array(change, { maxLength: 30, size: "max" }),
    (count, changes) => {
      const present = new Map(items(count).map((one) => [one.key, one]));
      let layout = arrange([...present.values()], "/skills");
      for (const { index, to } of changes) {
        const { key } = item(index);
        const before = placesOf(layout);
        if (to && present.has(key)) layout = drop(layout, key, to);
        else {
          if (!present.delete(key)) present.set(key, item(index));
          layout = updateLayout(layout, [...present.values()]);
        }
        const after = placesOf(layout);
        expect(new Set(after.keys())).toEqual(new Set(present.keys()));
        for (const places of [before, after]) places.delete(key);
        expect(after).toEqual(before);
        expect(overlapping(everything(layout))).toBeUndefined();
      }
    },
  );
  fc.assert(holds, { seed: 11, numRuns: 20 });
}, 60_000);

test("a cluster is named for its topic, and a newcomer joins its relatives", () => {
  const all = items(90);
  const layout = updateLayout(arrange(all, "/skills"), [...all, item(94)]);
  const cluster = layout.clusters.find(({ slots }) => slots.includes("skill:s94"));
  expect(cluster?.name).toBe("topic3");
  expect(cluster?.slots).toContain("skill:s3");
});

test("what is drawn follows the view, but a running skill is drawn wherever it is", () => {
  const layout = arrange(items(10_000), "/skills");
  const input = {
    ...MIDDLE_ROW_EDGE,
    layout,
    places: placesOf(layout),
    dragged: null,
    detail: "cards" as const,
  };
  const view = { x: 2000, y: 1000, width: 1800, height: 1500 };
  const idle = sceneOf({ ...input, view, wires: [] }).nodes.filter(({ type }) => type === "card");
  expect(idle.length).toBeGreaterThan(20);
  expect(idle.length).toBeLessThan(120);

  const far = [...input.places].find(([, place]) => !overlaps(place, view))?.[0] ?? "";
  const { nodes, edges } = sceneOf({
    ...input,
    view,
    wires: [{ source: "brain", target: far, look: "running" }],
  });
  expect(nodes.map(({ id }) => id)).toContain(far);
  expect(edges.at(-1)).toMatchObject({ target: far, data: { look: "running" } });
});
