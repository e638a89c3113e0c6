// The event socket. It reconnects by itself, and asks for the events that it missed.

import { api, hasStatus } from "./client";
import { parseExact } from "./json";
import type { Frame } from "./types.gen";

export type Connection = "connecting" | "live" | "lost" | "logged-out";

const FIRST_RETRY_MS = 250;
const MAX_RETRY_MS = 4000;
/** Frames that arrive within this time reach the page as one update, so that half a change is not drawn. */
const BATCH_MS = 8;
/** Streamed text is drawn less often than the screen is, which leaves the time for panning. */
const TEXT_BATCH_MS = 50;

export function openSocket(
  onFrames: (frames: Frame[]) => void,
  onConnection: (connection: Connection) => void,
): void {
  let seq: number | undefined;
  let retryMs = FIRST_RETRY_MS;
  let batch: Frame[] = [];
  let timer: ReturnType<typeof setTimeout> | undefined;
  let urgent = false;
  let flushedAt = Number.NEGATIVE_INFINITY;

  function flush(): void {
    urgent = false;
    const frames = batch;
    batch = [];
    onFrames(frames);
    flushedAt = performance.now();
  }

  function delayOf({ type }: Frame): number {
    if (type === "token") return TEXT_BATCH_MS;
    if (type !== "skill.added" && type !== "skill.modified") return BATCH_MS;
    // A saved skill needs no other frame and its author is watching, so it is delayed only in a burst.
    return Math.max(flushedAt + BATCH_MS - performance.now(), 0);
  }

  function open(): void {
    const since = seq === undefined ? "" : `?since=${seq}`;
    const socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/ws${since}`);
    socket.onopen = () => onConnection("live");
    socket.onmessage = (message: MessageEvent<string>) => {
      const frame = parseExact<Frame>(message.data);
      seq = frame.seq;
      retryMs = FIRST_RETRY_MS;
      const first = batch.push(frame) === 1;
      if (urgent || (frame.type === "token" && !first)) return;
      urgent = frame.type !== "token";
      clearTimeout(timer);
      timer = setTimeout(flush, delayOf(frame));
    };
    socket.onclose = retry;
  }

  // A browser does not say why a socket was refused, so HTTP has to tell a missing login from an outage.
  async function retry(): Promise<void> {
    const failure: unknown = await api.status().catch((error: unknown) => error);
    onConnection(hasStatus(failure, 401) ? "logged-out" : "lost");
    setTimeout(failure instanceof Error ? retry : open, retryMs);
    retryMs = Math.min(retryMs * 2, MAX_RETRY_MS);
  }

  open();
}
