// The cards on the canvas: which there are, where they sit, and what has just happened to each.

import { create } from "zustand";
import type { Diagnostic, SkillInfo } from "../api/types.gen";
import type { State } from "../state/reducer";
import { useLive } from "../state/store";
import { onChangedElsewhere, readStored, writeStored } from "../state/stored";
import { gridFor, type Point } from "./geometry";
import { fileKey, skillKey } from "./keys";
import { arrange, drop, type Layout, type Place, type Placeable, placesOf, updateLayout } from "./layout";

export type Card = Placeable & {
  /** Why the file on disk did not load. */
  error?: Diagnostic;
  /** Set for a moment. A removed card stays that long, to fade. */
  change?: "added" | "modified" | "removed";
};

type Board = { cards: ReadonlyMap<string, Card>; layout: Layout; places: ReadonlyMap<string, Place> };

const CHANGE_MS = 1400;
/** When this many skills arrive at once, the layout is made anew if it needs clusters of another size. */
const BULK = 100;
const LAYOUT_KEY = "layout.1";

export const useBoard = create<Board>(() => ({
  cards: new Map(),
  layout: arrange([], ""),
  places: new Map(),
}));

/** A card for each skill, and for each file that did not load. Pipelines show their problems in their own mode. */
function cardsOf({ skills, diagnostics, pipelines }: State): Map<string, Card> {
  const errors = new Map<string, Diagnostic>();
  for (const [path, found] of diagnostics) {
    const error = found.find(({ severity }) => severity === "error");
    if (error) errors.set(path, error);
  }
  for (const { path } of pipelines.values()) errors.delete(path);
  const cards = new Map<string, Card>();
  const add = (key: string, path: string, skill?: SkillInfo): void => {
    cards.set(key, { key, path, skill, error: errors.get(path) });
    errors.delete(path);
  };
  for (const skill of skills.values()) add(skillKey(skill.id), skill.path, skill);
  for (const path of [...errors.keys()]) add(fileKey(path), path);
  return cards;
}

function initBoard(state: State): void {
  const cards = cardsOf(state);
  const stored = readStored<Layout>(LAYOUT_KEY);
  const known =
    stored?.clusters.reduce(
      (sum, { slots }) => sum + slots.filter((key) => key && cards.has(key)).length,
      0,
    ) ?? 0;
  const fits =
    stored && known > 0 && cards.size - known < BULK && stored.grid.columns === gridFor(cards.size).columns;
  setBoard(cards, fits ? updateLayout(stored, [...cards.values()]) : newLayout(cards));
}

/** The skills that differ, if none has come, gone or moved and nothing else has changed that cards show. */
function editedSkills(state: State, before: State): SkillInfo[] | undefined {
  const { skills, diagnostics, pipelines } = before;
  if (state.skills.size !== skills.size || state.diagnostics !== diagnostics || state.pipelines !== pipelines)
    return undefined;
  const edited = [...state.skills.values()].filter((skill) => skill !== skills.get(skill.id));
  return edited.every(({ id, path }) => path === skills.get(id)?.path) ? edited : undefined;
}

/** The fast path for an ordinary save. It skips the other cards and the layout, which are slow among thousands. */
function updateEditedCards(skills: readonly SkillInfo[]): void {
  const cards = new Map(useBoard.getState().cards);
  const changed = skills.flatMap((skill): Card[] => {
    const old = cards.get(skillKey(skill.id));
    return old ? [{ ...old, skill, change: changeOf(old, skill) }] : [];
  });
  for (const card of changed) cards.set(card.key, card);
  clearChangesLater(changed);
  useBoard.setState({ cards });
}

function changeOf(old: Card, skill: SkillInfo | undefined): Card["change"] {
  return old.skill?.hash === skill?.hash ? old.change : "modified";
}

function update(state: State): void {
  const { cards: before, layout } = useBoard.getState();
  const cards = cardsOf(state);
  const added = new Map<string, Card>();
  for (const card of cards.values()) {
    const old = before.get(card.key);
    if (!old || old.change === "removed") card.change = "added";
    else if (old.skill === card.skill && old.error === card.error) cards.set(card.key, old);
    else card.change = changeOf(old, card.skill);
    if (!old) added.set(card.path, card);
  }
  // A file that is mended, or whose skill is renamed, keeps its place.
  const successors = new Map<string, string>();
  for (const old of before.values()) {
    if (cards.has(old.key)) continue;
    const successor = added.get(old.path);
    if (successor) successors.set(old.key, successor.key);
    else cards.set(old.key, old.change === "removed" ? old : { ...old, change: "removed" });
  }
  clearChangesLater([...cards.values()].filter((card) => card !== before.get(card.key)));
  const outgrown = added.size >= BULK && layout.grid.columns !== gridFor(cards.size).columns;
  setBoard(cards, outgrown ? newLayout(cards) : updateLayout(layout, [...cards.values()], successors));
}

function clearChangesLater(cards: readonly Card[]): void {
  const changed = cards.filter((card) => card.change);
  if (changed.length > 0) setTimeout(clearChanges, CHANGE_MS, changed);
}

function clearChanges(changed: readonly Card[]): void {
  const { cards: before, layout } = useBoard.getState();
  const cards = new Map(before);
  for (const card of changed) {
    if (cards.get(card.key) !== card) continue;
    if (card.change === "removed") cards.delete(card.key);
    else cards.set(card.key, { ...card, change: undefined });
  }
  setBoard(cards, cards.size === before.size ? layout : updateLayout(layout, [...cards.values()]));
}

function newLayout(cards: Board["cards"]): Layout {
  return arrange([...cards.values()], useLive.getState().status?.skills_dir ?? "");
}

let saving: ReturnType<typeof setTimeout> | undefined;

function setBoard(cards: Board["cards"], layout: Layout): void {
  if (layout === useBoard.getState().layout) {
    useBoard.setState({ cards });
    return;
  }
  useBoard.setState({ cards, layout, places: placesOf(layout) });
  clearTimeout(saving);
  saving = setTimeout(writeStored, 0, LAYOUT_KEY, layout);
}

export function moveCard(key: string, to: Point): void {
  const { cards, layout } = useBoard.getState();
  setBoard(cards, drop(layout, key, to));
}

/** Groups everything anew, and forgets what was dragged. */
export function tidyBoard(): void {
  const { cards } = useBoard.getState();
  setBoard(cards, newLayout(cards));
}

useLive.subscribe((state, before) => {
  if (state.status === null) return;
  if (before.status === null) return initBoard(state);
  if ((["skills", "diagnostics", "pipelines"] as const).every((name) => state[name] === before[name])) return;
  const edited = editedSkills(state, before);
  if (edited) updateEditedCards(edited);
  else update(state);
});

// Follows another tab's layout without storing it again: two tabs with different skills would overwrite it in turn.
onChangedElsewhere(LAYOUT_KEY, () => {
  const stored = readStored<Layout>(LAYOUT_KEY);
  if (!stored) return;
  const layout = updateLayout(stored, [...useBoard.getState().cards.values()]);
  useBoard.setState({ layout, places: placesOf(layout) });
});
