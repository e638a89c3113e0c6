// Gives every skill a cell of its own, and keeps it there while others come and go.

import type { SkillInfo } from "../api/types.gen";
import {
  type Box,
  CARD,
  CORE_SIZE,
  capacity,
  clustersInReadingOrder,
  type Grid,
  gridFor,
  grow,
  MIDDLE_ROW_EDGE,
  overlaps,
  type Point,
  slotBox,
} from "./geometry";
import { byTopic, termsOf } from "./topics";

/** A skill, or a file that never loaded. */
export type Placeable = { key: string; path: string; skill?: SkillInfo };

export type Cluster = {
  name: string;
  /** Tells it from other clusters of the same name. */
  part?: string;
  topics: readonly string[];
  /** The key in each cell. */
  slots: readonly (string | null)[];
};

/** Plain data, so that it can be stored. */
export type Layout = {
  grid: Grid;
  /** The first is the core. */
  clusters: readonly Cluster[];
  /** Where a person dragged cards to. */
  moved: Readonly<Record<string, Point>>;
};

export type Place = Box & { cluster: number };

/** Cells are left free in a new cluster, so that a later skill can join its relatives. */
const FILL = 0.85;
const CORE_FILL = 12;

const alphabetical = (a: SkillInfo, b: SkillInfo): number => (a.id < b.id ? -1 : 1);

export function arrange(items: readonly Placeable[], homeFolder: string): Layout {
  const grid = gridFor(items.length);
  const keys = new Map(items.flatMap(({ skill, key }) => (skill ? [[skill, key] as const] : [])));
  const keysOf = (skills: SkillInfo[]): (string | null)[] => skills.map((skill) => keys.get(skill) ?? null);
  const centrality = (skill: SkillInfo): number =>
    4 * Number(skill.fallback || skill.ambient) +
    2 * Number(skill.triggers.length > 0) +
    Number(skill.root === homeFolder);

  const skills = [...keys.keys()].sort((a, b) => centrality(b) - centrality(a) || alphabetical(a, b));

  const triggered = skills.filter((skill) => centrality(skill) > 1).length;
  const core = skills.splice(0, skills.length <= CORE_SIZE ? CORE_SIZE : Math.min(triggered, CORE_FILL));
  const clusters: Cluster[] = [{ name: "Brain", topics: [], slots: keysOf(core) }];
  const packed = pack(byTopic(skills), Math.floor(capacity(grid, 1) * FILL));
  const inOrder = clustersInReadingOrder(packed.length);
  packed.forEach(({ topics, members, part }, index) => {
    const [first, ...more] = topics.map((topic) => topic || "others");
    const name = [first, more.length > 1 ? "others" : more[0]].filter(Boolean).join(", ");
    clusters[inOrder[index] as number] = { name, part, topics, slots: keysOf(members) };
  });
  return updateLayout({ grid, clusters, moved: {} }, items);
}

type Bin = { topics: string[]; members: SkillInfo[]; part?: string };

/** A large topic is cut into alphabetical parts, and small ones share a cluster. */
function pack(topics: [string, SkillInfo[]][], size: number): Bin[] {
  const bins: Bin[] = [];
  const initial = (skill: SkillInfo | undefined): string => [...(skill?.id ?? "")][0]?.toUpperCase() ?? "";
  for (const [topic, members] of topics) {
    members.sort(alphabetical);
    const shared = bins.find((bin) => !bin.part && bin.members.length + members.length <= size);
    if (shared && members.length > 0) {
      shared.topics.push(topic);
      shared.members.push(...members);
      continue;
    }
    const parts = Math.ceil(members.length / size);
    for (let index = 0; index < parts; index++) {
      const some = members.slice((index * members.length) / parts, ((index + 1) * members.length) / parts);
      const first = initial(some[0]);
      const last = initial(some.at(-1));
      const range = first === last ? first : `${first}–${last}`;
      const part = initial(members[0]) === initial(members.at(-1)) ? String(index + 1) : range;
      bins.push({ topics: [topic], members: some, part: parts > 1 ? part : undefined });
    }
  }
  return bins;
}

/**
 * Frees the cells of what has gone and gives cells to what is new. Nothing else moves. `successors` names, for a
 * key that has gone, the new key that takes its place.
 */
export function updateLayout(
  layout: Layout,
  items: readonly Placeable[],
  successors: ReadonlyMap<string, string> = new Map(),
): Layout {
  const unplaced = new Map(items.map((item) => [item.key, item]));
  const moved: Record<string, Point> = {};
  let changed = false;
  const clusters = layout.clusters.map((cluster) => ({
    ...cluster,
    slots: cluster.slots.map((old) => {
      if (old === null) return null;
      const key = successors.get(old) ?? old;
      const kept = unplaced.delete(key) ? key : null;
      const dragged = layout.moved[old];
      if (kept !== null && dragged) moved[kept] = dragged;
      changed ||= kept !== old;
      return kept;
    }),
  }));
  if (!changed && unplaced.size === 0) return layout;

  const { grid } = layout;
  const covered = Object.values(moved).map((at) => ({ ...at, ...CARD }));
  const full = new Set<number>();
  function putIn(index: number, key: string): boolean {
    const slots = clusters[index]?.slots;
    for (let slot = 0; slots && !full.has(index) && slot < capacity(grid, index); slot++) {
      if (slots[slot] || covered.some((box) => overlaps(box, slotBox(grid, index, slot)))) continue;
      while (slots.length < slot) slots.push(null);
      slots[slot] = key;
      return true;
    }
    full.add(index);
    return false;
  }

  for (const { key, skill } of unplaced.values()) {
    const terms = skill ? termsOf(skill) : [];
    const joins = (topics: string[]): boolean =>
      clusters.some(
        (cluster, index) =>
          !full.has(index) && cluster.topics.some((topic) => topics.includes(topic)) && putIn(index, key),
      );
    if (joins(terms) || putIn(0, key) || joins([""])) continue;
    do {
      clusters.push({ name: "Added later", topics: [""], slots: [] });
    } while (!putIn(clusters.length - 1, key));
  }
  return { grid, clusters, moved };
}

export function placesOf({ grid, clusters, moved }: Layout): Map<string, Place> {
  const places = new Map<string, Place>();
  clusters.forEach(({ slots }, cluster) => {
    slots.forEach((key, slot) => {
      if (key !== null) places.set(key, { ...slotBox(grid, cluster, slot), ...moved[key], cluster });
    });
  });
  return places;
}

const DROP_STEP = 16;
const DROP_REACH = 60;

/** Moves a card to `to`, or to the nearest spot where it covers nothing. With none near, it stays. */
export function drop(layout: Layout, key: string, to: Point): Layout {
  const nearby = grow({ ...to, ...CARD }, (DROP_REACH + 1) * DROP_STEP);
  const others = [...placesOf(layout)].filter(([other, box]) => other !== key && overlaps(box, nearby));
  const steps = Array.from({ length: 2 * DROP_REACH + 1 }, (_, step) => (step - DROP_REACH) * DROP_STEP);
  const spot = steps
    .flatMap((x) => steps.map((y) => ({ x, y })))
    .sort((a, b) => Math.hypot(a.x, a.y) - Math.hypot(b.x, b.y))
    .map(({ x, y }) => ({ x: Math.round(to.x + x), y: Math.round(to.y + y) }))
    .find((at) => {
      const box = grow({ ...at, ...CARD }, DROP_STEP / 2);
      const outsideMiddleRow = box.y >= MIDDLE_ROW_EDGE || box.y + box.height <= -MIDDLE_ROW_EDGE;
      return outsideMiddleRow && !others.some(([, other]) => overlaps(box, other));
    });
  return spot ? { ...layout, moved: { ...layout.moved, [key]: spot } } : layout;
}
