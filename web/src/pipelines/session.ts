// Ties editors to the server and the browser's storage. An editor lives as long as the page, with its undo history.

import { navigate } from "wouter/use-browser-location";
import { api, hasStatus, path } from "../api/client";
import { useLive } from "../state/store";
import { onChangedElsewhere } from "../state/stored";
import { toast, toastError } from "../ui/toasts";
import {
  type Draft,
  inConflict,
  isUnsaved,
  openDraft,
  saved,
  saveRequest,
  synced,
  type Version,
  withBoth,
} from "./model/draft";
import { Editor, type EditorState } from "./model/editor";
import { boundsOf } from "./model/geometry";
import { firstRoundedNumber } from "./model/numbers";
import { stageOfUnparsed } from "./model/unparsed";
import {
  dropDrafts,
  hasOwnDraft,
  moveMessage,
  PINS,
  storeDraft,
  storedDraft,
  storedDraftIds,
  storedPins,
  storePins,
  takeDrafts,
} from "./storage";

const PANELS_WIDTH = 556;
const READABLE_ZOOM = 0.7;

const editors = new Map<string, Editor>();
/** The last state of each pipeline that this tab deleted, for when that is undone. */
const deleted = new Map<string, EditorState>();
let saves: Promise<unknown> = Promise.resolve();

/** The pipelines that have a file or an unsaved draft. */
export function pipelineIds(): string[] {
  return [...new Set([...useLive.getState().pipelines.keys(), ...storedDraftIds()])].sort();
}

/** The pipelines with an editor or a draft that had a file, and are not among those that have one now. */
export function idsWithMissingFiles(files: ReadonlyMap<string, unknown>): string[] {
  const ids = [...new Set([...editors.keys(), ...storedDraftIds()])];
  return ids.filter((id) => !files.has(id) && (editors.get(id)?.state.draft ?? storedDraft(id))?.base);
}

/** The editor of a pipeline that has a file or an unsaved draft. */
export function editorFor(id: string): Editor | undefined {
  const disk = useLive.getState().pipelines.get(id) ?? null;
  const known = editors.get(id);
  if (known) return known;
  const before = deleted.get(id);
  if (before && disk && before.draft.disk?.hash === disk.hash) return reopen(id, before);
  for (const stored of takeDrafts(id)) {
    const draft = synced(stored, disk);
    // The pins of a pipeline that this tab deleted are only in `before`.
    if (isUnsaved(draft)) return before ? reopen(id, { ...before, draft }) : createEditor(id, draft);
  }
  return disk ? createEditor(id, openDraft(disk)) : undefined;
}

export function createEditor(id: string, draft: Draft): Editor {
  const editor = new Editor(id, draft, (reason) => toast(reason, "danger"));
  // The palette starts closed where it would leave the pipeline too small to read.
  const drawn = boundsOf(editor.state.scene.boxes.values()).width * READABLE_ZOOM;
  const inspector = window.innerWidth >= 2 * PANELS_WIDTH;
  editor.set({
    pins: storedPins(id),
    inspector,
    palette: inspector && window.innerWidth - PANELS_WIDTH >= drawn,
  });
  editor.store.subscribe((now, before) => {
    if (editors.get(id) !== editor) return;
    const draft = now.draft;
    const earlier = before.draft;
    const changed =
      now.scene !== before.scene || draft.base !== earlier.base || draft.unparsed !== earlier.unparsed;
    if (changed && (now.dirty || before.dirty)) storeIfUnsaved(editor);
    if (now.pins !== before.pins && !storePins(id, now.pins))
      editor.refuse("The browser has no room for this pin. It lasts only while this tab is open.");
  });
  editors.set(id, editor);
  deleted.delete(id);
  storeIfUnsaved(editor);
  return editor;
}

/** An editor that goes on where another left off. One that has unsaved edits of its own keeps those. */
export function reopen(id: string, { draft, pins, run }: EditorState): Editor {
  const open = editors.get(id);
  if (open && !open.state.dirty) open.setDraft(draft);
  const editor = open ?? createEditor(id, draft);
  // A tab that followed a rename before this one has moved the pins already.
  editor.set({ pins: new Map([...editor.state.pins, ...pins]), run });
  return editor;
}

function storeIfUnsaved({ id, state }: Editor): void {
  storeDraft(id, state.dirty ? state.draft : null);
}

addEventListener("storage", () => {
  // A tab that opens a pipeline takes its stored drafts out, so a tab that is still editing stores its own again.
  for (const editor of editors.values())
    if (editor.state.dirty && !hasOwnDraft(editor.id)) storeIfUnsaved(editor);
});

onChangedElsewhere(PINS, (name) => {
  const id = name.slice(PINS.length);
  editors.get(id)?.set({ pins: storedPins(id) });
});

useLive.subscribe((now, before) => {
  if (now.pipelines === before.pipelines) return;
  for (const [id, editor] of editors) {
    const disk = now.pipelines.get(id);
    if (disk === before.pipelines.get(id)) continue;
    editor.setDraft(synced(editor.state.draft, disk ?? null, editor.state.saving));
  }
});

function forget(id: string): void {
  editors.delete(id);
  storeDraft(id, null);
  storePins(id, new Map());
}

/** Ends the editor of a pipeline that the person has deleted. `state` is what it held until then. */
export function close(id: string, state: EditorState): void {
  forget(id);
  dropDrafts(id);
  deleted.set(id, state);
}

/** One editor cannot hold the unsaved edits of two. */
export function canFollow(editor: Editor, id: string): boolean {
  return id === editor.id || !(editor.state.dirty && editors.get(id)?.state.dirty);
}

/** Goes on under the pipeline's new id, with all that is unsaved. `disk` is its file there. */
export function followRename(editor: Editor, id: string, disk: Version | null): void {
  if (editors.get(editor.id) !== editor || !canFollow(editor, id)) return;
  const draft = synced(editor.state.draft, disk);
  const next = disk ? (inConflict(draft) && withBoth(draft)) || draft : { ...draft, base: null };
  if (id === editor.id) {
    editor.setDraft(next);
    return;
  }
  forget(editor.id);
  moveMessage(editor.id, id);
  reopen(id, { ...editor.state, draft: next });
  if (decodeURIComponent(location.pathname) === `/pipelines/${editor.id}`)
    navigate(path`/pipelines/${id}`, { replace: true });
}

/** Writes the canvas to the file, and says whether they now agree. `replace` is the person's choice to overwrite. */
export function save(editor: Editor, replace = false): Promise<boolean> {
  // Each save builds on the hash that the one before it brings back.
  const done = saves.then(() => write(editor, replace));
  saves = done;
  return done;
}

async function write(editor: Editor, replace: boolean): Promise<boolean> {
  const { file, state } = editor;
  const [unparsed] = state.draft.unparsed;
  const stage = unparsed && stageOfUnparsed(file, unparsed);
  if (stage) {
    editor.show(stage.id, "settings");
    editor.set({ inspector: true });
    editor.refuse(`Nothing was saved, because of “${unparsed.label}” in ${stage.id}. ${unparsed.error}`);
    return false;
  }
  if (!replace && !state.dirty && !inConflict(state.draft)) return true;
  if (!replace && (inConflict(state.draft) || state.draft.disk?.stale)) {
    editor.refuse("The file differs from what you edited. Choose above which version to keep.");
    return false;
  }
  if (firstRoundedNumber(JSON.stringify(file))) {
    editor.refuse(
      "Nothing was saved, because this browser would round a long number in the pipeline. Use a newer one, or edit the file.",
    );
    return false;
  }
  editor.set({ saving: file });
  try {
    const version = await api.savePipeline(editor.id, saveRequest(state.draft));
    editor.setDraft(saved(editor.state.draft, file, version));
    return true;
  } catch (error) {
    // After an edit, the refusal would replace the newer check's answer.
    if (hasStatus(error, 422) && editor.file === file)
      editor.setReport({ diagnostics: error.diagnostics, grants: {} });
    toastError(error);
    return false;
  } finally {
    editor.set({ saving: undefined });
  }
}
