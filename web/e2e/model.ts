// An OpenAI-compatible model on loopback that answers by a script, and records what it was asked.

import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

export type Recorded = {
  system: string;
  /** The names of the tools that the request offers. */
  tools: string[];
  /** Without the preface, which has the shortlist and the loaded context. */
  lastUser: string;
  preface: string;
  /** The text of every message but the system prompt. */
  messages: string[];
  /** The results of the calls made since the last user message. */
  toolResults: string[];
};

export type Answer = {
  /** A list is streamed piece by piece, and a promise in it holds the stream until it resolves. */
  text?: string | (string | Promise<unknown>)[];
  calls?: { name: string; arguments: unknown }[];
  /** Ends as a reply that reached its limit of tokens. */
  truncated?: boolean;
  /** The input tokens, 120 by default, and how many of them came from the cache. */
  input?: number;
  cached?: number;
  /** Fails the request, with `text` as the error's message. */
  status?: number;
};

export type Script = (request: Recorded) => Answer | Promise<Answer>;

type Body = {
  messages: { role: string; content: string | { text?: string }[] | null }[];
  tools?: { function: { name: string } }[];
};

const PREFACED = /^(<skillwire-context>.*?<\/skillwire-context>\s*)?(.*)$/s;

/** A promise for a script to wait on, which the test resolves. */
export function gate(): { opened: Promise<void>; open: () => void } {
  let open = (): void => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { opened, open };
}

export async function listen(server: Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

export class ScriptedModel {
  readonly requests: Recorded[] = [];
  readonly server = createServer((request, response) => void this.answer(request, response));

  /** A request for embeddings is answered once this resolves. */
  embedded: Promise<unknown> = Promise.resolve();

  constructor(public script: Script) {}

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.method === "GET") {
      response.setHeader("content-type", "application/json");
      response.end(JSON.stringify({ data: [{ id: "scripted" }] }));
      return;
    }
    if (request.url?.endsWith("/embeddings")) {
      const { input } = (await json(request)) as { input: string[] };
      await this.embedded;
      response.end(
        JSON.stringify({ data: input.map((text, index) => ({ index, embedding: [1, text.length % 7] })) }),
      );
      return;
    }
    const { messages: sent, tools = [] } = (await json(request)) as Body;
    // A message with an image comes in parts.
    const messages = sent.map(({ role, content }) => ({
      role,
      content: Array.isArray(content) ? content.map(({ text }) => text ?? "").join("") : content,
    }));
    const turn = messages.slice(messages.findLastIndex(({ role }) => role === "user"));
    const [, preface = "", lastUser = ""] = PREFACED.exec(turn[0]?.content ?? "") ?? [];
    const recorded: Recorded = {
      system: messages.find(({ role }) => role === "system")?.content ?? "",
      tools: tools.map((tool) => tool.function.name),
      lastUser,
      preface,
      messages: messages.filter(({ role }) => role !== "system").map(({ content }) => content ?? ""),
      toolResults: turn.filter(({ role }) => role === "tool").map(({ content }) => content ?? ""),
    };
    const nth = this.requests.push(recorded);
    const { text = [], calls = [], truncated, status, input = 120, cached = 0 } = await this.script(recorded);
    if (status !== undefined) {
      response.writeHead(status, { "content-type": "application/json" });
      response.end(JSON.stringify({ error: { message: text } }));
      return;
    }

    response.writeHead(200, { "content-type": "text/event-stream" });
    const send = (choice: object, rest: object = {}): boolean =>
      response.write(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }], ...rest })}\n\n`);
    for (const piece of [text].flat()) {
      if (typeof piece === "string") send({ delta: { content: piece } });
      else await piece;
    }
    calls.forEach((call, index) => {
      const named = { name: call.name, arguments: JSON.stringify(call.arguments) };
      send({
        delta: { tool_calls: [{ index, id: `call-${nth}-${index}`, type: "function", function: named }] },
      });
    });
    const usage = {
      prompt_tokens: input,
      completion_tokens: 30,
      prompt_tokens_details: { cached_tokens: cached },
    };
    send(
      { delta: {}, finish_reason: truncated ? "length" : calls.length > 0 ? "tool_calls" : "stop" },
      { usage },
    );
    response.end("data: [DONE]\n\n");
  }
}
