// Just enough of Telegram's Bot API, on loopback, for the page to have a bot to show.

import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { listen } from "./model";

export const BOT_TOKEN = "123:not-a-real-token";

export type Telegram = { url: string; sent: string[]; write: (name: string, text: string) => void };

/** Person 42 writes to the bot. */
export async function startTelegram(): Promise<Telegram> {
  const [updates, sent, news]: [object[], string[], EventEmitter] = [[], [], new EventEmitter()];
  let confirmed = 0;
  const message = (rest: object): object => ({
    message_id: updates.length + sent.length + 1,
    date: Math.floor(Date.now() / 1000),
    chat: { id: 42, type: "private" },
    ...rest,
  });

  async function answer(
    method: string | undefined,
    body: { offset?: number; timeout?: number; text?: string },
  ): Promise<unknown> {
    if (method === "getMe") return { id: 123, is_bot: true, first_name: "Test", username: "test_bot" };
    if (method === "sendMessage") {
      sent.push(body.text ?? "");
      return message({ text: body.text });
    }
    if (method !== "getUpdates") return true;
    confirmed = body.offset ?? confirmed;
    if (body.timeout && confirmed >= updates.length) await once(news, "update");
    return updates.slice(confirmed);
  }

  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => ({}));
    const result = await answer(request.url?.split("/").at(-1), body ?? {});
    response.setHeader("content-type", "application/json").end(JSON.stringify({ ok: true, result }));
  });
  const url = `http://127.0.0.1:${await listen(server)}`;
  onTestFinished(() => server.close().closeAllConnections());
  return {
    url,
    sent,
    write(first_name, text) {
      updates.push({
        update_id: updates.length,
        message: message({ from: { id: 42, is_bot: false, first_name }, text }),
      });
      news.emit("update");
    },
  };
}
