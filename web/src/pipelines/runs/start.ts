// Runs that start from the editor, and the pins that they use.

import { api } from "../../api/client";
import type { EditorRun, FileInfo } from "../../api/types.gen";
import { attachedTo, sameFiles, startWithFiles, uploadsFinished } from "../../files/attached";
import { useLive } from "../../state/store";
import { toast, toastError, toastWithUndo } from "../../ui/toasts";
import type { Editor } from "../model/editor";
import { sourcesOfPart } from "../model/graph";
import { save } from "../session";
import { messageKey, storedMessage } from "../storage";

export const MESSAGE_FIELD = "pipeline-message";

export function focusMessage(): void {
  document.getElementById(MESSAGE_FIELD)?.focus();
}

type Part = Pick<EditorRun, "only" | "from">;

/** Saves, then runs the whole pipeline, one stage or all from one stage on. */
export async function startRun(editor: Editor, part: Part = {}): Promise<void> {
  if (editor.state.starting) return;
  editor.set({ starting: true });
  await start(editor, part).catch(toastError);
  editor.set({ starting: false });
}

type Message = { message: string; attachments?: readonly FileInfo[] };

function isSame(a: Message, b: Message): boolean {
  return a.message === b.message && sameFiles(a.attachments ?? [], b.attachments ?? []);
}

/** What the run bar holds. */
function typedMessage({ id }: Editor): Required<Message> {
  return { message: storedMessage(id), attachments: attachedTo(messageKey(id)) };
}

/** Whether the run bar holds the message of one of these runs. */
export function holdsMessageOf(editor: Editor, runs: readonly Message[]): boolean {
  return runs.some((run) => isSame(run, typedMessage(editor)));
}

async function start(editor: Editor, part: Part): Promise<void> {
  if (!(await uploadsFinished(() => messageKey(editor.id)))) return;
  const { run: shown, pins } = editor.state;
  const typed = typedMessage(editor);
  const isBlank = typed.message.trim() === "" && typed.attachments.length === 0;
  const stage = part.only ?? part.from;
  const earlier =
    shown === undefined ? undefined : (useLive.getState().runs.get(shown) ?? (await api.run(shown)));
  // Outputs that are taken from the shown run answer its message, so the rest must answer the same.
  const reuses = earlier !== undefined && sourcesOfPart(editor.file, part).some((id) => !pins.has(id));
  const sent = reuses || isBlank ? earlier : typed;
  if (sent === undefined) {
    focusMessage();
    editor.refuse("Type a message for the pipeline first.");
    return;
  }
  if (!(await save(editor))) return;
  const used = [...pins].filter(([id]) => id !== stage && editor.stage(id));
  const reuse = stage && earlier && isSame(sent, earlier) ? shown : undefined;
  const request = { ...part, reuse, pins: Object.fromEntries(used) };
  const { id } = await startWithFiles(
    { message: sent.message, pipeline: editor.id, editor: request },
    sent.attachments ?? [],
  );
  editor.set({ run: id, tab: "run", ...(stage ? {} : { selection: new Set() }) });
  if (!isBlank && !isSame(sent, typed))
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
