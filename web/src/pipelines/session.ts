// Ties editors to the server and the browser's storage. An editor lives as long as the page, with its undo history.

import { api, hasStatus } from "../api/client";
import type { EditorRun, PipelineFile } from "../api/types.gen";
import { useLive } from "../state/store";
import { toast, toastError } from "../ui/toasts";
import { type Draft, inConflict, openDraft, rebased, synced } from "./model/draft";
import { Editor } from "./model/editor";
import { boundsOf } from "./model/geometry";
import { storeDraft, storedDraft, storedPins, storePins } from "./storage";

const PANELS_WIDTH = 556;
const READABLE_ZOOM = 0.7;

const editors = new Map<string, Editor>();
let saves: Promise<unknown> = Promise.resolve();

/** The editor of a pipeline that has a file or an unsaved draft. */
export function editorFor(id: string): Editor | undefined {
  const disk = useLive.getState().pipelines.get(id);
  const known = editors.get(id);
  if (known) return known;
  const stored = storedDraft(id);
  if (stored) return start(id, synced(stored, disk ?? null));
  return disk && start(id, openDraft(disk));
}

export function createEditor(id: string, file: PipelineFile): Editor {
  forget(id);
  return start(id, openDraft(null, file));
}

function start(id: string, draft: Draft): Editor {
  const editor = new Editor(id, draft, (reason) => toast(reason, "danger"));
  // The palette starts closed where it would leave the pipeline too small to read.
  const drawn = boundsOf(editor.state.scene.boxes.values()).width * READABLE_ZOOM;
  const inspector = window.innerWidth >= 2 * PANELS_WIDTH;
  editor.set({
    pins: storedPins(id),
    inspector,
    palette: inspector && window.innerWidth - PANELS_WIDTH >= drawn,
  });
  const keep = (): void => {
    if (storeDraft(id, editor.state.dirty ? editor.state.draft : null)) return;
    toast("The browser has no room for this draft. Save it before you close the page.", "danger");
  };
  keep();
  editor.store.subscribe((now, before) => {
    const changed = now.scene !== before.scene || now.draft.base !== before.draft.base;
    // A clean editor leaves the storage alone, since a draft there is another tab's.
    if (changed && (now.dirty || before.dirty)) keep();
    if (now.pins !== before.pins) storePins(id, now.pins);
  });
  editors.set(id, editor);
  return editor;
}

useLive.subscribe((now, before) => {
  if (now.pipelines === before.pipelines) return;
  for (const [id, editor] of editors) {
    const disk = now.pipelines.get(id);
    if (disk === before.pipelines.get(id)) continue;
    editor.setDraft(synced(editor.state.draft, disk ?? null, editor.state.saving));
  }
});

/** Drops an editor with its draft and pins. */
export function forget(id: string): void {
  editors.delete(id);
  storeDraft(id, null);
  storePins(id, new Map());
}

/** Writes the canvas to the file, and says whether they now agree. `replace` is the person's choice to overwrite. */
export function save(editor: Editor, replace = false): Promise<boolean> {
  // Each save builds on the hash that the one before it brings back.
  const saved = saves.then(() => write(editor, replace));
  saves = saved;
  return saved;
}

async function write(editor: Editor, replace: boolean): Promise<boolean> {
  const { file, state } = editor;
  if (!replace && !state.dirty && !inConflict(state.draft)) return true;
  if (!replace && (inConflict(state.draft) || state.draft.disk?.stale)) {
    editor.refuse("The file differs from what you edited. Choose above which version to keep.");
    return false;
  }
  editor.set({ saving: file });
  try {
    const saved = await api.savePipeline(editor.id, { file, base: state.draft.disk?.hash });
    const draft = { ...editor.state.draft, disk: saved };
    editor.setDraft(rebased(draft, editor.file === file ? saved.file : editor.file));
    return true;
  } catch (error) {
    if (hasStatus(error, 422)) editor.setReport({ diagnostics: error.diagnostics, grants: {} });
    toastError(error);
    return false;
  } finally {
    editor.set({ saving: undefined });
  }
}

/** Saves, then runs the whole pipeline, one stage or all from one stage on. */
export async function startRun(editor: Editor, part: Pick<EditorRun, "only" | "from"> = {}): Promise<void> {
  const { run: shown, pins } = editor.state;
  const stage = part.only ?? part.from;
  const message =
    editor.state.message.trim() === ""
      ? useLive.getState().runs.get(shown ?? "")?.message
      : editor.state.message;
  if (message === undefined) {
    document.getElementById(MESSAGE_FIELD)?.focus();
    editor.refuse("Type a message for the pipeline first.");
    return;
  }
  if (!(await save(editor))) return;
  const used = [...pins].filter(([id]) => id !== stage && editor.stage(id));
  const request = { ...part, reuse: stage && shown, pins: Object.fromEntries(used) };
  await api
    .startRun({ message, pipeline: editor.id, editor: request })
    .then(
      ({ id }) => editor.set({ run: id, tab: "run", ...(stage ? {} : { selection: new Set() }) }),
      toastError,
    );
}

export const MESSAGE_FIELD = "pipeline-message";

/** Pins a stage's output from the run on show, or takes its pin away. */
export function togglePin(editor: Editor, id: string): void {
  if (editor.stage(id)?.branch) {
    editor.refuse("A branch has no output of its own. Pin the stage before it.");
    return;
  }
  const step = useLive
    .getState()
    .runs.get(editor.state.run ?? "")
    ?.steps.get(id);
  const output = step?.status === "done" || step?.status === "reused" ? step.text : "";
  editor.pin(id, editor.state.pins.has(id) ? null : output);
  editor.set({ tab: "run", inspector: true });
}
