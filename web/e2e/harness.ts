// `openApp` gives a test a server, a scripted model and a logged-in page, and ends them with the test. The
// test fails if the console was not clean or the page asked another host for anything.

import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import {
  type Browser,
  type BrowserContext,
  type BrowserContextOptions,
  chromium,
  type Locator,
  type Page,
} from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { listen, type Script, ScriptedModel } from "./model";
import { Skillwire } from "./server";

export { gate } from "./model";

export type Options = {
  script?: Script;
  /** Written into the home before the server starts. */
  files?: Record<string, string | Uint8Array>;
  /** More lines for config.yaml. */
  config?: string;
  /** The scripted provider's `prices`. */
  prices?: string;
  /** More variables for the server. */
  variables?: Record<string, string>;
  /** Configures no model. The scripted one is found as Ollama. */
  unconfigured?: boolean;
  /** Console messages that the test brings about on purpose. */
  expectedErrors?: RegExp;
  browser?: BrowserContextOptions;
};

export type App = { server: Skillwire; model: ScriptedModel; page: Page };

const POLICY = "content-security-policy";
const PATIENCE_MS = 30_000;
/** A skill can be renamed or deleted while a read of it is on its way. The page copes, but Chromium logs it. */
const READ_TOO_LATE = /status of 404 \S.* http:\S+\/api\/(skills\/|skill-file\?)/;
const OFFLINE_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

function findChromium(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    folders.map((folder) => join(folder, name)),
  );
  const found = process.env.CHROMIUM_BIN ?? candidates.find(existsSync);
  if (!found) throw new Error("Chromium is not on PATH. Install it, or set CHROMIUM_BIN.");
  return found;
}

/** Replaces the page that is built into the binary with the one in `folder`, under the server's own headers. */
async function servePage(context: BrowserContext, folder: string): Promise<void> {
  await context.grantPermissions(["local-network-access"]);
  await context.route(
    ({ pathname }) => !pathname.startsWith("/api/"),
    async (route) => {
      const { origin, pathname } = new URL(route.request().url());
      const path = join(folder, pathname);
      if (route.request().resourceType() !== "document") return route.fulfill({ path });
      const policy = (await fetch(origin)).headers.get(POLICY) ?? "";
      return route.fulfill({ path: join(folder, "index.html"), headers: { [POLICY]: policy } });
    },
  );
}

let browser: Browser | undefined;
afterAll(() => browser?.close());

export async function openApp(options: Options = {}): Promise<App> {
  const model = new ScriptedModel(options.script ?? (() => ({ text: "Done." })));
  const modelUrl = `http://127.0.0.1:${await listen(model.server)}`;
  // The search for local providers must find only what the test started.
  const absent = createServer((request) => request.destroy());
  const server = new Skillwire({
    OLLAMA_HOST: modelUrl,
    LLAMA_ARG_PORT: String(await listen(absent)),
    ...options.variables,
  });
  onTestFinished(async () => {
    await server.dispose();
    for (const listener of [model.server, absent]) listener.close().closeAllConnections();
  });

  const prices = options.prices ? `, prices: ${options.prices}` : "";
  const provider = `model: test:scripted\nproviders:\n  test: { base_url: "${modelUrl}/v1", retries: 0${prices} }\n`;
  server.write(
    "config.yaml",
    `offline: true\n${options.unconfigured ? "" : provider}${options.config ?? ""}\n`,
  );
  for (const [path, text] of Object.entries(options.files ?? {})) server.write(path, text);
  await server.start();

  browser ??= await chromium.launch({ executablePath: findChromium(), args: OFFLINE_FLAGS });
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options.browser });
  context.setDefaultTimeout(PATIENCE_MS);
  const complaints: string[] = [];
  context.on(
    "console",
    (message) =>
      ["error", "warning"].includes(message.type()) &&
      complaints.push(`${message.text()} ${message.location().url}`),
  );
  context.on("weberror", (error) => complaints.push(String(error.error().stack)));
  context.on(
    "request",
    (request) => request.url().startsWith(server.url) || complaints.push(`Asked for ${request.url()}`),
  );
  if (process.env.SKILLWIRE_PAGE) await servePage(context, process.env.SKILLWIRE_PAGE);
  const page = await context.newPage();
  onTestFinished(async ({ task }) => {
    if (task.result?.state === "fail")
      await page.screenshot({ path: `test-results/${task.name.replace(/\W+/g, "-")}.png` });
    await context.close();
    const isExpected = (text: string) => READ_TOO_LATE.test(text) || options.expectedErrors?.test(text);
    expect(complaints.filter((text) => !isExpected(text))).toEqual([]);
  });

  await context.request.get(server.loginLink);
  await page.goto(server.url);
  await page.getByRole("navigation", { name: "Mode" }).waitFor();
  return { server, model, page };
}

/** Goes to another view as a link would, without loading the page again. */
export function visit(page: Page, path: string): Promise<void> {
  return page.evaluate((path) => history.pushState(null, "", path), path);
}

/** A node of the Brain Canvas by its key, such as `skill:planner`, `tool:web` or `brain`. */
export function node(page: Page, key: string): Locator {
  return page.getByTestId(`rf__node-${key}`).locator("> *");
}

/** Types a message into the chat and sends it. Gives the turn that it starts. */
export async function say(page: Page, message: string): Promise<Locator> {
  const composer = page.getByRole("textbox", { name: "Message" });
  await composer.fill(message);
  await composer.press("Enter");
  const turn = page.locator(".turn", { has: page.locator(".bubble", { hasText: message }) }).last();
  await turn.waitFor();
  return turn;
}

/** All that the page has put in the browser's storage. */
export function storageOf(page: Page): Promise<string> {
  return page.evaluate(() => JSON.stringify([localStorage, sessionStorage]));
}

/** A button by its whole name. */
export function button(within: Page | Locator, name: string): Locator {
  return within.getByRole("button", { name, exact: true });
}

/** Waits until the element has the attribute with this value. */
export async function expectAttribute(element: Locator, name: string, value: string | null): Promise<void> {
  await expect.poll(() => element.getAttribute(name)).toBe(value);
}

/** Waits until the element's text holds `text`. */
export async function expectText(element: Locator, text: string | RegExp): Promise<void> {
  await expect.poll(() => element.innerText()).toMatch(text);
}

/** Where each node of the Brain Canvas is on the screen, by key. */
export function positions(
  page: Page,
): Promise<Record<string, { x: number; y: number; width: number; height: number }>> {
  return page.locator(".canvas .react-flow__node").evaluateAll((nodes) =>
    Object.fromEntries(
      nodes.map((element) => {
        const { x, y, width, height } = element.getBoundingClientRect();
        return [element.dataset.id, { x, y, width, height }];
      }),
    ),
  );
}

/** The wire between two nodes of the Brain Canvas. Its `data-look` says what it shows. */
export function wire(page: Page, source: string, target: string): Locator {
  return page.getByTestId(`rf__edge-${source}>${target}`).locator(".trace");
}
