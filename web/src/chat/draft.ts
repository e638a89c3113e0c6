// What is being typed in the composer. Each conversation has a draft, and so has each message that is being edited.

import type { SkillInfo } from "../api/types.gen";
import { draftKeys, readDraft, useDraft, writeDraft } from "../state/drafts";
import { subscribe, useLive } from "../state/store";
import { randomId } from "../ui/format";
import { commandFor, withoutCommand } from "./commands";
import { compose, type Session, send, useSession } from "./session";

export const messageKey = (conversation: string): string => `message.${conversation}`;
/** Conversations that have not started share one, so that a reload finds it. */
const NEW_MESSAGE = "message";
const SENDING = "sending.";

const keyIn = ({ conversation, started }: Session): string =>
  started ? messageKey(conversation) : NEW_MESSAGE;
/** Holds the id of the run whose message is being edited. */
const editingKey = ({ conversation }: Session): string => `editing.${conversation}`;
const editKey = (run: string): string => `edit.${run}`;

/** The draft that this tab typed in last. */
let typedIn: string | undefined;

/** `editing` is the run whose message `text` is to replace. */
export function useComposed(): { text: string; editing: string | undefined } {
  const [editing] = useDraft<string>(useSession(editingKey));
  const ownKey = useSession(keyIn);
  const [text = ""] = useDraft<string>(editing === undefined ? ownKey : editKey(editing));
  return { text, editing };
}

function shownKey(): string {
  const editing = readDraft<string>(editingKey(useSession.getState()));
  return editing === undefined ? keyIn(useSession.getState()) : editKey(editing);
}

export function setComposed(text: string): void {
  typedIn = shownKey();
  writeDraft(typedIn, text || undefined);
}

/** Puts `text` before whatever the draft holds. */
function prepend(key: string, text: string | undefined): void {
  writeDraft(key, [text, readDraft<string>(key)].filter(Boolean).join("\n") || undefined);
}

function move(from: string, to: string): void {
  prepend(to, readDraft<string>(from));
  writeDraft(from, undefined);
  if (typedIn === from) typedIn = to;
}

/** Addresses what is typed to this skill. */
export function addressTo(skill: SkillInfo): void {
  const catalog = useLive.getState();
  setComposed(
    `${commandFor(skill, catalog)} ${withoutCommand(readDraft<string>(shownKey()) ?? "", catalog)}`,
  );
  compose();
}

/** The conversation's own draft waits meanwhile. */
export function beginEdit(run: string, message: string): void {
  writeDraft(editKey(run), readDraft(editKey(run)) ?? message);
  writeDraft(editingKey(useSession.getState()), run);
  compose();
}

export function cancelEdit(): void {
  writeDraft(shownKey(), undefined);
  writeDraft(editingKey(useSession.getState()), undefined);
}

type Sending = { key: string; text: string };

/** Empties the composer at once, and keeps the text until the server has it. A failure puts it back. */
export async function sendComposed(text: string): Promise<void> {
  const key = shownKey();
  const editing = editingKey(useSession.getState());
  const replaces = readDraft<string>(editing);
  const sending = SENDING + randomId();
  writeDraft(sending, { key, text } satisfies Sending);
  setComposed("");
  try {
    await send(text.trim(), replaces);
    if (replaces === undefined) return;
    writeDraft(editing, undefined);
    move(key, keyIn(useSession.getState()));
  } catch (error) {
    // A tab that was opened meanwhile has put it back already.
    if (readDraft(sending)) prepend(key, text);
    throw error;
  } finally {
    writeDraft(sending, undefined);
  }
}

// The page was closed before the server had answered.
for (const sending of draftKeys(SENDING)) {
  const unsent = readDraft<Sending>(sending);
  if (unsent) prepend(unsent.key, unsent.text);
  writeDraft(sending, undefined);
}

// Text follows its writer to a conversation that has no draft. What another tab typed stays where that tab shows it.
useSession.subscribe((session, before) => {
  const from = keyIn(before);
  const to = keyIn(session);
  if (from === to) return;
  const isSame = session.conversation === before.conversation;
  if (isSame || (typedIn === from && readDraft(to) === undefined)) move(from, to);
});

subscribe((event) => {
  if (event.type === "conversation.removed") move(messageKey(event.id), NEW_MESSAGE);
});
