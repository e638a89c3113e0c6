// What is being typed in the composer. Each conversation has a draft, and so has each message that is being edited.

import type { SkillInfo } from "../api/types.gen";
import { draftKeys, readDraft, useDraft, writeDraft } from "../state/drafts";
import { subscribe, useLive } from "../state/store";
import { randomId } from "../ui/format";
import { commandFor, withoutCommand } from "./commands";
import { focusComposer, type Session, send, useSession } from "./session";

export const messageKey = (conversation: string): string => `message.${conversation}`;
/** Conversations that have not started share one, so that a reload finds it. */
const NEW_MESSAGE = "message";
const SENDING = "sending.";

const draftKeyOf = ({ conversation, started }: Session): string =>
  started ? messageKey(conversation) : NEW_MESSAGE;
/** Holds the id of the run whose message is being edited. */
const editingKey = ({ conversation }: Session): string => `editing.${conversation}`;
const editKey = (run: string): string => `edit.${run}`;

/** The draft that this tab typed in last. */
let lastTypedKey: string | undefined;

/** `editing` is the run whose message `text` is to replace. */
export function useComposed(): { text: string; editing: string | undefined } {
  const [editing] = useDraft<string>(useSession(editingKey));
  const ownKey = useSession(draftKeyOf);
  const [text = ""] = useDraft<string>(editing === undefined ? ownKey : editKey(editing));
  return { text, editing };
}

function shownKey(): string {
  const editing = readDraft<string>(editingKey(useSession.getState()));
  return editing === undefined ? draftKeyOf(useSession.getState()) : editKey(editing);
}

export function setComposed(text: string): void {
  lastTypedKey = shownKey();
  writeDraft(lastTypedKey, text || undefined);
}

/** Puts `text` before whatever the draft holds. */
function prepend(key: string, text: string | undefined): void {
  writeDraft(key, [text, readDraft<string>(key)].filter(Boolean).join("\n") || undefined);
}

function move(from: string, to: string): void {
  prepend(to, readDraft<string>(from));
  writeDraft(from, undefined);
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
export function beginEdit(run: string, message: string): void {
  writeDraft(editKey(run), readDraft(editKey(run)) ?? message);
  writeDraft(editingKey(useSession.getState()), run);
  focusComposer();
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
    move(key, draftKeyOf(useSession.getState()));
  } catch (error) {
    // A tab that was opened meanwhile has put it back already.
    if (readDraft(sending)) prepend(key, text);
    throw error;
  } finally {
    writeDraft(sending, undefined);
  }
}

// Puts back any message that the server had not accepted when the page was closed.
for (const sending of draftKeys(SENDING)) {
  const unsent = readDraft<Sending>(sending);
  if (unsent) prepend(unsent.key, unsent.text);
  writeDraft(sending, undefined);
}

// What this tab typed moves along to a conversation that has no draft. What another tab typed stays where it is.
useSession.subscribe((session, before) => {
  const from = draftKeyOf(before);
  const to = draftKeyOf(session);
  if (from === to) return;
  const isSame = session.conversation === before.conversation;
  if (isSame || (lastTypedKey === from && readDraft(to) === undefined)) move(from, to);
});

subscribe((event) => {
  if (event.type === "conversation.removed") move(messageKey(event.id), NEW_MESSAGE);
});
