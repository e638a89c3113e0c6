// Runs that start from the editor, and the pins that they use.

import { api } from "../../api/client";
import type { EditorRun } from "../../api/types.gen";
import { useLive } from "../../state/store";
import { toast, toastError, toastWithUndo } from "../../ui/toasts";
import type { Editor } from "../model/editor";
import { sourcesOfPart } from "../model/graph";
import { save } from "../session";
import { storedMessage } from "../storage";

export const MESSAGE_FIELD = "pipeline-message";

type Part = Pick<EditorRun, "only" | "from">;

/** Saves, then runs the whole pipeline, one stage or all from one stage on. */
export async function startRun(editor: Editor, part: Part = {}): Promise<void> {
  if (editor.state.starting) return;
  editor.set({ starting: true });
  await start(editor, part).catch(toastError);
  editor.set({ starting: false });
}

async function start(editor: Editor, part: Part): Promise<void> {
  const { run: shown, pins } = editor.state;
  const typed = storedMessage(editor.id);
  const stage = part.only ?? part.from;
  const earlier = shown && (useLive.getState().runs.get(shown) ?? (await api.run(shown))).message;
  // Outputs that are taken from the shown run answer its message, so the rest must answer the same.
  const reuses = earlier !== undefined && sourcesOfPart(editor.file, part).some((id) => !pins.has(id));
  const message = reuses || typed.trim() === "" ? earlier : typed;
  if (message === undefined) {
    document.getElementById(MESSAGE_FIELD)?.focus();
    editor.refuse("Type a message for the pipeline first.");
    return;
  }
  if (!(await save(editor))) return;
  const used = [...pins].filter(([id]) => id !== stage && editor.stage(id));
  const reuse = stage && message === earlier ? shown : undefined;
  const request = { ...part, reuse, pins: Object.fromEntries(used) };
  const { id } = await api.startRun({ message, pipeline: editor.id, editor: request });
  editor.set({ run: id, tab: "run", ...(stage ? {} : { selection: new Set() }) });
  if (message !== typed && typed.trim() !== "")
    toast("It goes on from the run on the board, with that run's message. Run uses the one that you typed.");
}

/** Pins a stage's output from the shown run, or takes its pin away. Where there is none, it asks for one. */
export function togglePin(editor: Editor, id: string): void {
  if (editor.stage(id)?.branch) {
    editor.refuse("A branch has no output of its own. Pin the stage before it.");
    return;
  }
  const { run = "", pins } = editor.state;
  const step = useLive.getState().runs.get(run)?.steps.get(id);
  // A rejection or a caught failure is no output: pinned, it would leave by the usual way.
  const hasOutput = (step?.status === "done" || step?.status === "reused") && step.port === null;
  if (pins.has(id)) unpin(editor, [id]);
  else editor.pin(id, hasOutput ? step.text : "");
  editor.set({ tab: "run", inspector: true, pinning: pins.has(id) ? null : id });
}

/** A pin may be typed text, of which there is no other copy. */
export function unpin(editor: Editor, ids: string[]): void {
  const { pins } = editor.state;
  for (const id of ids) editor.pin(id, "");
  toastWithUndo(`Unpinned ${ids.join(", ")}.`, async () => {
    for (const id of ids) editor.pin(id, pins.get(id) ?? "");
  });
}
