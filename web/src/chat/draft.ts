// What is being typed and attached in the composer. Each conversation has a draft, and so has each message that is being edited.

import type { FileInfo, SkillInfo } from "../api/types.gen";
import {
  attachedTo,
  dropAttached,
  moveAttached,
  setAttached,
  uploadsFinished,
  useUploads,
} from "../files/attached";
import { draftKeys, readDraft, useDraft, writeDraft } from "../state/drafts";
import type { RunView } from "../state/run";
import { subscribe, useLive } from "../state/store";
import { randomId } from "../ui/format";
import { offerRewind } from "../undo/rewind";
import { commandFor, withoutCommand } from "./commands";
import { focusComposer, type Session, send, useSession, wholeMessage } from "./session";

export const messageKey = (conversation: string): string => `message.${conversation}`;
/** Conversations that have not started share one, so that a reload finds it. */
const NEW_MESSAGE = "message";
const SENDING = "sending.";

const draftKeyOf = ({ conversation, started }: Session): string =>
  started ? messageKey(conversation) : NEW_MESSAGE;
/** Holds the id of the run whose message is being edited. */
const editingKey = ({ conversation }: Session): string => `editing.${conversation}`;
const editKey = (run: string): string => `edit.${run}`;

/** The draft that this tab last typed in, or attached to. */
let lastTypedKey: string | undefined;

/** The key of the draft that shows. `editing` is the run whose message it is to replace. */
export function useComposing(): { key: string; editing: string | undefined } {
  const [editing] = useDraft<string>(useSession(editingKey));
  const ownKey = useSession(draftKeyOf);
  return { key: editing === undefined ? ownKey : editKey(editing), editing };
}

export function useComposedText(): string {
  return useDraft<string>(useComposing().key)[0] ?? "";
}

function shownKey(): string {
  const editing = readDraft<string>(editingKey(useSession.getState()));
  return editing === undefined ? draftKeyOf(useSession.getState()) : editKey(editing);
}

export function setComposed(text: string): void {
  lastTypedKey = shownKey();
  writeDraft(lastTypedKey, text || undefined);
}

export function hasDraft(key: string): boolean {
  return readDraft(key) !== undefined || attachedTo(key).length > 0;
}

/** Puts `text` before whatever the draft holds. */
function prepend(key: string, text: string | undefined): void {
  writeDraft(key, [text, readDraft<string>(key)].filter(Boolean).join("\n") || undefined);
}

function move(from: string, to: string): void {
  prepend(to, readDraft<string>(from));
  writeDraft(from, undefined);
  moveAttached(from, to);
  if (lastTypedKey === from) lastTypedKey = to;
}

/** Puts this skill's command before the draft, in place of any other. */
export function addressToSkill(skill: SkillInfo): void {
  const catalog = useLive.getState();
  setComposed(
    `${commandFor(skill, catalog)} ${withoutCommand(readDraft<string>(shownKey()) ?? "", catalog)}`,
  );
  focusComposer();
}

/** Shows a sent message in the composer. The conversation's own draft comes back when the edit ends. */
export function beginEdit(run: RunView): void {
  const { id } = run;
  const { text, files } = wholeMessage(run);
  const key = editKey(id);
  if (!hasDraft(key)) {
    writeDraft(key, text || undefined);
    setAttached(key, files);
  }
  writeDraft(editingKey(useSession.getState()), id);
  focusComposer();
}

export function cancelEdit(): void {
  writeDraft(shownKey(), undefined);
  dropAttached(shownKey());
  writeDraft(editingKey(useSession.getState()), undefined);
}

type Sending = { key: string; text: string; files?: readonly FileInfo[] };

function putBack({ key, text, files = [] }: Sending): void {
  prepend(key, text);
  setAttached(key, [...files, ...attachedTo(key)]);
}

/** Waits for the uploads, and then sends what the composer holds by then. `onReady` ends the wait. */
export async function sendComposed(onReady: () => void): Promise<void> {
  const target = (): [conversation: string, replaces: string | undefined] => {
    const session = useSession.getState();
    return [session.conversation, readDraft<string>(editingKey(session))];
  };
  const [conversation, replaces] = target();
  // A person who has gone to another draft meanwhile did not ask to send that one.
  const stayed = (): boolean => target()[0] === conversation && target()[1] === replaces;
  if (!(await uploadsFinished(shownKey).finally(onReady))) return;
  await offerRewind(replaces, async (rewind) => {
    if (stayed()) await sendNow(replaces, rewind);
  });
}

/** Empties the composer at once, and keeps the message until the server has it. A failure puts it back. */
async function sendNow(replaces: string | undefined, rewind: boolean): Promise<void> {
  const key = shownKey();
  const editing = editingKey(useSession.getState());
  const text = readDraft<string>(key) ?? "";
  const files = attachedTo(key);
  if (text.trim() === "" && files.length === 0) return;
  const sending = SENDING + randomId();
  writeDraft(sending, { key, text, files } satisfies Sending);
  setComposed("");
  setAttached(key, []);
  try {
    await send({ text: text.trim(), files }, replaces, rewind);
    if (replaces === undefined) return;
    writeDraft(editing, undefined);
    move(key, draftKeyOf(useSession.getState()));
  } catch (error) {
    // A tab that was opened meanwhile has put it back already.
    if (readDraft(sending)) putBack({ key, text, files });
    throw error;
  } finally {
    writeDraft(sending, undefined);
  }
}

// Puts back any message that the server had not accepted when the page was closed.
for (const sending of draftKeys(SENDING)) {
  const unsent = readDraft<Sending>(sending);
  if (unsent) putBack(unsent);
  writeDraft(sending, undefined);
}

// What this tab typed moves along to a conversation that has no draft. What another tab typed stays where it is.
useSession.subscribe((session, before) => {
  const from = draftKeyOf(before);
  const to = draftKeyOf(session);
  if (from === to) return;
  const isSame = session.conversation === before.conversation;
  if (isSame || (lastTypedKey === from && !hasDraft(to))) move(from, to);
});

useUploads.subscribe((uploads, before) => {
  if (uploads.length > before.length && uploads.at(-1)?.key === shownKey()) lastTypedKey = shownKey();
});

subscribe((event) => {
  if (event.type === "conversation.removed") move(messageKey(event.id), NEW_MESSAGE);
});
