// Which conversation is open.

import { create } from "zustand";
import type { FileInfo } from "../api/types.gen";
import { startWithFiles } from "../files/attached";
import type { RunView } from "../state/run";
import { dispatch, subscribe, useConnection, useLive } from "../state/store";
import { readStored, writeStored } from "../state/stored";
import { randomId } from "../ui/format";

export type Session = {
  conversation: string;
  /** The server knows of it, which it does from the first message on. */
  started: boolean;
  /** The last run that was started while the socket was down, whose events may never arrive. */
  startedOffline?: string;
  /** The runs that the open conversation shows, oldest first. */
  turns: readonly string[];
  /** The conversation whose next message goes without the skill of its last turn. */
  leavesSkill?: string;
  /** The list of conversations shows instead of the open one. */
  showsList: boolean;
  /** At phone width, the chat shows instead of the canvas. */
  chatInFront: boolean;
};

/** A reloaded tab stays where it was, and a new one opens the conversation that any tab opened last. */
const stored = (
  readStored<{ id?: string }>("conversation", "sessionStorage") ?? { id: readStored<string>("conversation") }
).id;

export const useSession = create<Session>(() => ({
  conversation: stored ?? randomId(),
  started: stored !== undefined,
  turns: [],
  showsList: false,
  chatInFront: false,
}));

writeStored("conversation", { id: stored }, "sessionStorage");
useSession.subscribe(({ conversation, started }, before) => {
  if (conversation === before.conversation && started === before.started) return;
  const id = started ? conversation : undefined;
  writeStored("conversation", id);
  writeStored("conversation", { id }, "sessionStorage");
});

export function openConversation(conversation: string): void {
  useSession.setState({ conversation, started: true, showsList: false, chatInFront: true });
}

export function newConversation(conversation = randomId()): void {
  useSession.setState({ conversation, started: false });
}

export const COMPOSER_ID = "composer";

/** Puts the cursor in the composer. */
export function focusComposer(): void {
  useSession.setState({ showsList: false, chatInFront: true });
  // A dialog that is closing holds the focus until the next frame.
  requestAnimationFrame(() => document.getElementById(COMPOSER_ID)?.focus());
}

/** A conversation keeps its agent, so choosing another one starts a new conversation. */
export function chooseAgent(agent: string): void {
  newConversation();
  dispatch([{ type: "agent.chosen", agent }]);
}

export type Message = { text: string; files: readonly FileInfo[] };

/** A turn's message, with those that joined it. */
export function wholeMessage({ message, attachments, steps }: RunView): Message {
  const later = [...steps.values()]
    .flatMap(({ asides }) => asides)
    .filter((aside) => aside.kind === "message");
  return {
    text: [message, ...later.map(({ text }) => text)].filter(Boolean).join("\n\n"),
    files: [...attachments, ...later.flatMap(({ files }) => files)],
  };
}

/**
 * The run that it `replaces` leaves the conversation, with all that came after it. If that run's request named a
 * skill or a pipeline, this one names the same. `rewind` first undoes what those runs did to files.
 */
export async function send({ text, files }: Message, replaces?: string, rewind?: boolean): Promise<void> {
  const { conversation, leavesSkill } = useSession.getState();
  const wasLive = useConnection.getState() === "live";
  const { agent, runs } = useLive.getState();
  const { routing, leftSkill } = runs.get(replaces ?? "") ?? {};
  const leave_skill = leftSkill || leavesSkill === conversation || undefined;
  const target =
    routing?.by === "request" &&
    (routing.pipeline ? { pipeline: routing.pipeline } : { skill: routing.skills[0] });
  const run = await startWithFiles(
    { message: text, replaces, rewind: rewind || undefined, conversation, agent, leave_skill, ...target },
    files,
  );
  if (leavesSkill === conversation) useSession.setState({ leavesSkill: undefined });
  if (useSession.getState().conversation !== conversation) return;
  const heard = wasLive && useConnection.getState() === "live";
  useSession.setState(heard ? { started: true } : { started: true, startedOffline: run.id });
}

subscribe((event) => {
  const { conversation } = useSession.getState();
  if (event.type === "run.started" && event.conversation === conversation)
    useSession.setState({ started: true });
  if (event.type === "snapshot" && event.runs.some((run) => run.conversation === conversation))
    useSession.setState({ started: true });
  if (event.type === "conversation.removed" && event.id === conversation) newConversation();
  if (
    event.type === "run.new_conversation" &&
    useLive.getState().runs.get(event.run)?.conversation === conversation
  ) {
    newConversation(event.conversation);
  }
});
