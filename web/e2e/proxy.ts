import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { listen } from "./model";

/** Starts a proxy that plays every host and answers with `hello`. Gives the variable that names it. */
export async function behindProxy(): Promise<Record<string, string>> {
  const proxy = createServer().on("connect", (_, socket) => {
    socket.on("error", () => socket.destroy());
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.once("data", () => socket.end("HTTP/1.1 200 OK\r\ncontent-length: 5\r\n\r\nhello"));
  });
  onTestFinished(() => void proxy.close());
  return { HTTPS_PROXY: `http://127.0.0.1:${await listen(proxy)}` };
}
