// The editor's keys, in the one table that both handles and lists them.

import { MODIFIER } from "../shell/shortcuts";
import { isDialogOpen } from "../ui/Dialog";
import type { Editor } from "./model/editor";
import type { Direction } from "./model/geometry";
import { OUTPUT } from "./model/graph";
import { tidy } from "./model/layout";
import { startRun, togglePin } from "./runs/start";
import { save } from "./session";

export interface View {
  fit: () => void;
  zoom: (factor: number) => void;
  focusBoard: () => void;
  focusInspector: () => void;
}

export interface Shortcut {
  /** Alternatives such as `Mod+Shift+Z`, where `Mod` is Ctrl or ⌘ and `Arrow` is any of the four. The first is listed. */
  keys: string[];
  label: string;
  /**
   * `focused` needs the focus on the board, and `board` there or nowhere. `editor` works anywhere but in a field,
   * and `anywhere` in fields too.
   */
  scope: "focused" | "board" | "editor" | "anywhere";
  /** Absent for keys that are handled elsewhere, such as those that arrive as clipboard events. */
  act?: (editor: Editor, view: View, direction: Direction) => void;
}

const onStage =
  (act: (editor: Editor, id: string) => unknown) =>
  (editor: Editor): void => {
    const stage = editor.stage(editor.current);
    if (stage) act(editor, stage.id);
  };

export function tidyUp(editor: Editor, view: View): void {
  editor.edit(tidy(editor.file));
  view.fit();
}

function chooseTarget(editor: Editor): void {
  const from = editor.current;
  if (from && from !== OUTPUT && editor.state.scene.nodes.has(from))
    editor.set({ popup: { kind: "connect", from } });
}

export const SHORTCUTS: Record<string, Shortcut[]> = {
  Select: [
    { keys: ["Arrow"], label: "Go to the next node", scope: "board", act: (e, _, way) => e.step(way, false) },
    {
      keys: ["Shift+Arrow"],
      label: "Add it to the selection",
      scope: "board",
      act: (e, _, way) => e.step(way, true),
    },
    { keys: ["W"], label: "Go through a node's wires", scope: "editor", act: (e) => e.nextWire() },
    {
      keys: ["G"],
      label: "Go to a stage by name",
      scope: "editor",
      act: (e) => e.set({ popup: { kind: "find" } }),
    },
    { keys: ["Mod+A"], label: "Select all", scope: "board", act: (e) => e.selectAll() },
    {
      keys: ["Enter"],
      label: "Go to the inspector",
      scope: "board",
      act: (_, view) => view.focusInspector(),
    },
    {
      keys: ["Escape"],
      label: "Back to the board, then deselect",
      scope: "focused",
      act: (e) => e.select([]),
    },
    { keys: ["Escape"], label: "", scope: "anywhere", act: (_, view) => view.focusBoard() },
  ],
  Edit: [
    {
      keys: ["A"],
      label: "Add after a stage or on a wire",
      scope: "editor",
      act: (e) => e.set({ popup: { kind: "add", placement: e.placement() } }),
    },
    { keys: ["C"], label: "Connect to another stage", scope: "editor", act: chooseTarget },
    { keys: ["Alt+Arrow"], label: "Move", scope: "board", act: (e, _, way) => e.nudge(way) },
    { keys: ["Delete", "Backspace"], label: "Delete", scope: "focused", act: (e) => e.remove() },
    { keys: ["Mod+C"], label: "Copy", scope: "board" },
    { keys: ["Mod+X"], label: "Cut", scope: "focused" },
    { keys: ["Mod+V"], label: "Paste", scope: "board" },
    { keys: ["Mod+D"], label: "Duplicate", scope: "editor", act: (e) => e.duplicate() },
    { keys: ["Mod+Z"], label: "Undo", scope: "editor", act: (e) => e.undo() },
    { keys: ["Mod+Shift+Z", "Mod+Y"], label: "Redo", scope: "editor", act: (e) => e.redo() },
    { keys: ["Mod+S"], label: "Save", scope: "anywhere", act: (e) => void save(e) },
  ],
  Run: [
    { keys: ["Mod+Enter"], label: "Save and run", scope: "anywhere", act: (e) => void startRun(e) },
    {
      keys: ["R"],
      label: "Run this stage",
      scope: "editor",
      act: onStage((e, only) => startRun(e, { only })),
    },
    {
      keys: ["Shift+R"],
      label: "Run from here",
      scope: "editor",
      act: onStage((e, from) => startRun(e, { from })),
    },
    { keys: ["P"], label: "Pin or unpin the output", scope: "editor", act: onStage(togglePin) },
  ],
  View: [
    { keys: ["L"], label: "Tidy the layout", scope: "editor", act: tidyUp },
    { keys: ["F"], label: "Fit to the window", scope: "editor", act: (_, view) => view.fit() },
    { keys: ["=", "+", "Shift++"], label: "Zoom in", scope: "editor", act: (_, view) => view.zoom(1.25) },
    { keys: ["-"], label: "Zoom out", scope: "editor", act: (_, view) => view.zoom(0.8) },
    {
      keys: ["["],
      label: "Show or hide the palette",
      scope: "editor",
      act: (e) => e.set({ palette: !e.state.palette }),
    },
    {
      keys: ["]"],
      label: "Show or hide the inspector",
      scope: "editor",
      act: (e) => e.set({ inspector: !e.state.inspector }),
    },
    { keys: ["Mod+K"], label: "Search all of Skillwire", scope: "anywhere" },
    {
      keys: ["?", "Shift+?"],
      label: "Show this list",
      scope: "editor",
      act: (e) => e.set({ popup: { kind: "keys" } }),
    },
  ],
};

export const BOARD = "pipeline-board";

/** Keys that remove stages need the focus on the board itself, because the focus also falls to the body when a button of the inspector goes away. */
export function isBoard(target: EventTarget | null): boolean {
  return target instanceof HTMLElement && target.id === BOARD;
}

export function onBoard(target: EventTarget | null): boolean {
  return !isDialogOpen() && (target === document.body || isBoard(target));
}

export function handleKey(event: KeyboardEvent, editor: Editor, view: View): void {
  const { target, key } = event;
  if (event.defaultPrevented || event.isComposing || !(target instanceof HTMLElement) || isDialogOpen())
    return;
  const name = key.startsWith("Arrow") ? "Arrow" : key.length === 1 ? key.toUpperCase() : key;
  const held = [(event.ctrlKey || event.metaKey) && "Mod", event.altKey && "Alt", event.shiftKey && "Shift"];
  const pressed = [...held.filter(Boolean), name].join("+");
  const typing = target.matches("input:not([type=checkbox]), textarea, select");
  const allowed = { focused: isBoard(target), board: onBoard(target), editor: !typing, anywhere: true };
  const shortcut = Object.values(SHORTCUTS)
    .flat()
    .find(({ keys, scope }) => keys.includes(pressed) && allowed[scope]);
  if (!shortcut?.act) return;
  event.preventDefault();
  if (target === document.body) view.focusBoard();
  if (typing) {
    // Some fields commit when they lose the focus.
    target.blur();
    target.focus();
  }
  shortcut.act(editor, view, key.slice("Arrow".length).toLowerCase() as Direction);
}

/** A shortcut's keys as this platform writes them. */
export function keyCaps(keys: string): string[] {
  const caps: Record<string, string> = { Mod: MODIFIER, Arrow: "Arrows", Escape: "Esc", "=": "+" };
  return keys.split("+").map((key) => caps[key] ?? key);
}
