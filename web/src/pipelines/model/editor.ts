// The state of one open pipeline, and the gestures that change it. It knows nothing of React or the server.

import { createStore, type StoreApi } from "zustand/vanilla";
import type { Diagnostic, PipelineFile, PipelineReport, Stage, StageGrant } from "../../api/types.gen";
import { copy, paste } from "./clipboard";
import { type Draft, edited, isUnsaved } from "./draft";
import {
  type Added,
  addAfter,
  addStage,
  connect,
  disconnect,
  fitsOnWire,
  insertOnWire,
  removeStages,
  renameStages,
  updateStage,
} from "./edit";
import { type Direction, GRID, neighbour, type Point } from "./geometry";
import {
  findStage,
  groupBy,
  INPUT,
  isChannel,
  OUTPUT,
  type Port,
  type Wire,
  wire,
  wireRefusal,
} from "./graph";
import { redo, undo } from "./history";
import { identityOf, renamesBetween } from "./identity";
import { move } from "./layout";
import { type Scene, sceneOf } from "./scene";
import { type Blueprint, mainWay } from "./stage";
import { type Path, stillApplies, type Unparsed, valueAt } from "./unparsed";
import { type Change, keepUnchanged, patched, same } from "./values";

/** Where a new stage goes. With nothing given, the selection decides. */
export interface Placement {
  at?: Point;
  wire?: Wire;
  port?: Port;
}

export type Tab = "settings" | "run";
export type Popup =
  | { kind: "add"; placement: Placement }
  | { kind: "connect"; from: string }
  | { kind: "find" | "keys" | "history" | "rename" | "duplicate" | "delete" };

export interface EditorState {
  draft: Draft;
  dirty: boolean;
  scene: Scene;
  /** The ids of nodes and wires. */
  selection: ReadonlySet<string>;
  /** What the checks last said, by stage. The key "" has the rest. */
  problems: ReadonlyMap<string, Diagnostic[]>;
  grants: ReadonlyMap<string, StageGrant>;
  /** The content of the save that is under way. */
  saving: PipelineFile | undefined;
  /** A run has been asked for, and the server has not answered yet. */
  starting: boolean;
  /** The run that the board shows. */
  run: string | undefined;
  pins: ReadonlyMap<string, string>;
  /** The stage whose pin is being written. It has none for as long as the text is empty. */
  pinning: string | null;
  tab: Tab;
  palette: boolean;
  inspector: boolean;
  popup: Popup | null;
  /** The wire that would take the stage that is being dragged. */
  dropWire: string | null;
  /** The board brings this node into view whenever the value is replaced. */
  reveal: { id: string } | null;
}

const STEPS: Record<Direction, Point> = { left: [-1, 0], right: [1, 0], up: [0, -1], down: [0, 1] };

export class Editor {
  readonly store: StoreApi<EditorState>;

  constructor(
    readonly id: string,
    draft: Draft,
    /** Tells the person why a gesture did nothing. */
    readonly refuse: (reason: string) => void,
  ) {
    this.store = createStore<EditorState>(() => ({
      draft,
      dirty: isUnsaved(draft),
      scene: sceneOf(draft.history.present),
      selection: new Set(),
      problems: new Map(),
      grants: new Map(),
      saving: undefined,
      starting: false,
      run: undefined,
      pins: new Map(),
      pinning: null,
      tab: "settings",
      palette: true,
      inspector: true,
      popup: null,
      dropWire: null,
      reveal: null,
    }));
  }

  get state(): EditorState {
    return this.store.getState();
  }

  get file(): PipelineFile {
    return this.state.draft.history.present;
  }

  /** The node or wire that was selected last. */
  get current(): string | undefined {
    return [...this.state.selection].at(-1);
  }

  stage(id: string | undefined): Stage | undefined {
    return id === undefined ? undefined : this.state.scene.nodes.get(id)?.stage;
  }

  set(change: Partial<EditorState>): void {
    this.store.setState(change);
  }

  /** The selection and the pins follow a stage that has another id in the new draft. */
  setDraft(next: Draft, selected?: Iterable<string>): void {
    const { present } = next.history;
    const unparsed = next.unparsed.filter((typed) => stillApplies(present, typed));
    const draft = unparsed.length < next.unparsed.length ? { ...next, unparsed } : next;
    const renames = renamesBetween(this.file, present);
    const follow = (id: string): string => renames.get(id) ?? id;
    const scene = present === this.file ? this.state.scene : sceneOf(present, this.state.scene);
    const ids = [...(selected ?? [...this.state.selection].map(follow))];
    const selection = new Set(ids.filter((id) => scene.nodes.has(id) || scene.wires.has(id)));
    const pins =
      renames.size > 0
        ? new Map([...this.state.pins].map(([id, text]) => [follow(id), text]))
        : this.state.pins;
    this.set({ draft, dirty: isUnsaved(draft), scene, selection, pins });
  }

  setReport({ diagnostics, grants }: PipelineReport): void {
    // A node has room for one problem, so the most severe comes first.
    const priority = ({ severity, code }: Diagnostic): number =>
      severity === "error" ? 2 : Number(code.startsWith("untrusted"));
    const problems = groupBy(
      diagnostics.toSorted((a, b) => priority(b) - priority(a)),
      ({ stage }) => (stage !== null && this.stage(stage) ? stage : ""),
    );
    this.set({
      problems: keepUnchanged(this.state.problems, problems),
      grants: keepUnchanged(this.state.grants, Object.entries(grants)),
    });
  }

  /** Changes in a row with the same `group` are undone together. */
  edit(file: PipelineFile, group?: string): void {
    this.setDraft(edited(this.state.draft, file, group));
  }

  update(id: string, change: Change<Stage>): void {
    this.edit(updateStage(this.file, id, change), `${id}.${Object.keys(change)}`);
  }

  /** Sets aside the settings that a stage has for the choice `from`. Gives those that it last had for `to`. */
  switchChoice(id: string, from: string, left: Change<Stage>, to: string): Change<Stage> | undefined {
    const { draft } = this.state;
    const stage = identityOf(findStage(this.file, id) ?? { id });
    this.setDraft({ ...draft, aside: { ...draft.aside, [`${stage} ${from}`]: left } });
    return draft.aside[`${stage} ${to}`];
  }

  unparsedAt(id: string, path: Path): Unparsed | undefined {
    const found = this.state.draft.unparsed.filter((unparsed) => same(unparsed.path, path));
    return found.find(({ stage }) => stage === identityOf(findStage(this.file, id) ?? { id }));
  }

  /** Keeps what was typed for a setting and is not a value. Without `typed`, it drops that text. */
  setUnparsed(id: string, path: Path, typed?: Pick<Unparsed, "label" | "text" | "error">): void {
    const { draft } = this.state;
    const stage = findStage(this.file, id);
    const earlier = this.unparsedAt(id, path);
    if (!stage || !(typed || earlier)) return;
    const added = typed ? [{ ...typed, path, stage: identityOf(stage), replaces: valueAt(stage, path) }] : [];
    this.setDraft({ ...draft, unparsed: [...draft.unparsed.filter((other) => other !== earlier), ...added] });
  }

  configure(change: Change<PipelineFile>): void {
    this.edit(patched(this.file, change), Object.keys(change).join());
  }

  undo(): void {
    this.setDraft({ ...this.state.draft, history: undo(this.state.draft.history) });
  }

  redo(): void {
    this.setDraft({ ...this.state.draft, history: redo(this.state.draft.history) });
  }

  select(ids: Iterable<string>): void {
    const { draft } = this.state;
    this.set({ selection: new Set(ids), draft: { ...draft, history: { ...draft.history, group: null } } });
  }

  /** Selects a node and brings it into view. */
  show(id: string, tab: Tab = this.state.tab): void {
    this.select([id]);
    this.set({ reveal: { id }, tab });
  }

  /** Applies a change that added a stage, and selects that stage. */
  adopt({ file, id }: Added): void {
    this.edit(file);
    this.show(id, "settings");
  }

  add(blueprint: Blueprint, placement: Placement = this.placement()): void {
    if (placement.wire && fitsOnWire(blueprint, placement.wire))
      this.adopt(insertOnWire(this.file, blueprint, placement.wire));
    else if (placement.port) this.adopt(addAfter(this.file, blueprint, placement.port, placement.at));
    else this.adopt(addStage(this.file, blueprint, placement.at));
  }

  /** On the selected wire, or after the selected stage. */
  placement(): Placement {
    const stage = this.stage(this.current);
    if (stage) return { port: { from: stage.id, way: mainWay(stage) } };
    return { wire: this.state.scene.wires.get(this.current ?? "") };
  }

  connect(port: Port, to: string): void {
    const reason = wireRefusal(this.file, port)(to);
    if (reason === null)
      this.setDraft(edited(this.state.draft, connect(this.file, port, to)), [wire(port, to).id]);
    else this.refuse(reason);
  }

  rename(id: string, name: string): void {
    this.edit(renameStages(this.file, new Map([[id, name]])));
  }

  remove(ids: ReadonlySet<string> = this.state.selection): void {
    const wires = [...ids].flatMap((id) => this.state.scene.wires.get(id) ?? []);
    const file = removeStages(disconnect(this.file, wires), ids);
    if (!same(file, this.file)) this.edit(file);
    else if (ids.size > 0)
      this.refuse(
        "Input and Output stay on the board, and a stage that nothing follows stays wired to Output.",
      );
  }

  copy(): string | null {
    return copy(this.file, this.state.selection);
  }

  paste(text: string, at?: Point): void {
    const pasted = paste(this.file, text, at);
    if (!pasted) return;
    this.setDraft(edited(this.state.draft, pasted.file), pasted.ids);
    this.set({ reveal: { id: pasted.ids[0] ?? INPUT } });
  }

  duplicate(): void {
    this.paste(this.copy() ?? "");
  }

  selectAll(): void {
    this.select([...this.state.scene.nodes.keys()].filter((id) => !isChannel(id)));
  }

  /** Moves the selection to the next node in a direction, or adds that node to it. */
  step(direction: Direction, extend: boolean): void {
    const { scene, selection } = this.state;
    const on = scene.wires.get(this.current ?? "");
    const id =
      on?.[direction === "left" ? "from" : "to"] ??
      (this.current
        ? neighbour(scene.boxes, this.current, direction)
        : direction === "left"
          ? OUTPUT
          : INPUT);
    if (id === undefined) return;
    this.select(extend ? [...[...selection].filter((other) => other !== id), id] : [id]);
    this.set({ reveal: { id } });
  }

  /** Selects the next wire out of the selected node, or out of the selected wire's source. */
  nextWire(): void {
    const { wires } = this.state.scene;
    const from = wires.get(this.current ?? "")?.from ?? this.current ?? INPUT;
    const ids = [...wires.values()].filter((item) => item.from === from).map(({ id }) => id);
    const next = ids[(ids.indexOf(this.current ?? "") + 1) % ids.length];
    if (next !== undefined) this.select([next]);
  }

  nudge(direction: Direction): void {
    const [dx, dy] = STEPS[direction];
    const chosen = [...this.state.scene.boxes].filter(([id]) => this.state.selection.has(id));
    const places = new Map(
      chosen.map(([id, { x, y }]): [string, Point] => [id, [x + dx * 2 * GRID, y + dy * 2 * GRID]]),
    );
    if (places.size > 0) this.edit(move(this.file, places), "nudge");
  }

  /** Empty text takes the pin away. */
  pin(id: string, text: string): void {
    const pins = new Map(this.state.pins);
    if (text === "") pins.delete(id);
    else pins.set(id, text);
    this.set({ pins });
  }
}
