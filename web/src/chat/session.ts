// Which conversation is open, and what is being typed.

import { create } from "zustand";
import { api } from "../api/client";
import { dispatch, subscribe, useLive } from "../state/store";
import { recall, remember } from "../state/stored";
import { randomId } from "../ui/format";

type Session = {
  conversation: string;
  /** The server knows of it, which it does from the first message on. */
  started: boolean;
  draft: string;
  /** The run whose message is being edited. */
  editing?: string;
  /** At phone width, the chat shows instead of the canvas. */
  inFront: boolean;
};

const stored = recall<string>("conversation");

export const useSession = create<Session>(() => ({
  conversation: stored ?? randomId(),
  started: stored !== undefined,
  draft: "",
  inFront: false,
}));

useSession.subscribe(({ conversation, started }, before) => {
  if (conversation !== before.conversation || started !== before.started)
    remember("conversation", started ? conversation : null);
});

export function openConversation(conversation: string): void {
  useSession.setState({ conversation, started: true, inFront: true, editing: undefined });
}

export function newConversation(conversation = randomId()): void {
  useSession.setState({ conversation, started: false, editing: undefined });
}

export const COMPOSER_ID = "composer";

/** Puts the cursor in the composer, after `draft` if one is given. */
export function compose(draft = useSession.getState().draft): void {
  useSession.setState({ draft, inFront: true });
  // A dialog that is closing holds the focus until the next frame.
  requestAnimationFrame(() => document.getElementById(COMPOSER_ID)?.focus());
}

/** A conversation keeps its agent, so a turn to another one starts a new conversation. */
export function chooseAgent(agent: string): void {
  newConversation();
  dispatch([{ type: "agent.chosen", agent }]);
}

/** The run that it `replaces` leaves the conversation, with all that came after it. */
export async function send(message: string, replaces?: string): Promise<void> {
  await api.startRun({
    message,
    replaces,
    conversation: useSession.getState().conversation,
    agent: useLive.getState().agent,
  });
  useSession.setState({ editing: undefined });
}

subscribe((event) => {
  const { conversation } = useSession.getState();
  if (event.type === "run.started" && event.conversation === conversation)
    useSession.setState({ started: true });
  if (event.type === "conversation.removed" && event.id === conversation) newConversation();
  if (
    event.type === "run.new_conversation" &&
    useLive.getState().runs.get(event.run)?.conversation === conversation
  ) {
    newConversation(event.conversation);
  }
});
