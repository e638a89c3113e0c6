// The real binary, on a temporary home, with nothing of the caller's environment but PATH.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";

const TOKEN = "the-token-of-a-browser-test-0123456789";

export class Skillwire {
  private readonly user = realpathSync(mkdtempSync(join(tmpdir(), "skillwire-")));
  private child: ChildProcess | undefined;
  url = "http://127.0.0.1:0";
  loginLink = "";

  constructor(private readonly variables: Record<string, string>) {}

  /** A path in Skillwire's home, such as `skills/a.yaml` or `workspace/notes.md`. */
  path(relative: string): string {
    return join(this.user, ".skillwire", relative);
  }

  write(relative: string, text: string | Uint8Array): void {
    mkdirSync(dirname(this.path(relative)), { recursive: true });
    writeFileSync(this.path(relative), text);
  }

  read(relative: string): string {
    return readFileSync(this.path(relative), "utf8");
  }

  remove(relative: string): void {
    rmSync(this.path(relative), { recursive: true });
  }

  /** After a stop, it takes the same port again. */
  async start(): Promise<void> {
    const binary = process.env.SKILLWIRE_BIN;
    if (!binary)
      throw new Error("Set SKILLWIRE_BIN to the binary to test, such as ../target/debug/skillwire.");
    const child = spawn(resolve(binary), ["serve", "--no-open", "--port", new URL(this.url).port], {
      cwd: this.user,
      env: { HOME: this.user, PATH: process.env.PATH, SKILLWIRE_TOKEN: TOKEN, ...this.variables },
    });
    await once(child, "spawn");
    this.child = child;
    let errors = "";
    child.stderr.on("data", (chunk) => {
      errors += chunk;
    });
    for await (const line of createInterface(child.stdout)) {
      if (!line.includes("/login?code=")) continue;
      this.loginLink = line.trim();
      this.url = new URL(this.loginLink).origin;
      return;
    }
    throw new Error(`The server ended at start: ${errors}`);
  }

  /** Ends the process as a crash would. */
  async stop(): Promise<void> {
    if (this.child?.kill("SIGKILL")) await once(this.child, "exit");
  }

  /** A request that must succeed, made as another program would. */
  async api<Answer>(method: string, path: string, body?: unknown): Promise<Answer> {
    const response = await fetch(`${this.url}/api${path}`, {
      method,
      headers: { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return JSON.parse(text || "null");
  }

  async dispose(): Promise<void> {
    await this.stop();
    rmSync(this.user, { recursive: true, force: true });
  }
}
