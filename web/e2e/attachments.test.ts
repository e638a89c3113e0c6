// Files on their way in, and their previews.

import { createServer } from "node:http";
import type { Locator, Page } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import type { RunList } from "../src/api/types.gen";
import { button, expectAttribute, expectText, gate, openApp, say } from "./harness";
import { listen } from "./model";
import { clickOn, dropFiles, expectValue } from "./pointer";
import { pdfOf } from "./samples";

async function pick(page: Page, files: Record<string, string>): Promise<void> {
  const [chooser] = await Promise.all([
    page.waitForEvent("filechooser"),
    clickOn(button(page, "Attach files")),
  ]);
  await chooser.setFiles(
    Object.entries(files).map(([name, text]) => ({ name, mimeType: "", buffer: Buffer.from(text) })),
  );
}

async function preview(page: Page, name: string): Promise<Locator> {
  if (await page.getByRole("dialog").count()) await clickOn(button(page.getByRole("dialog"), "Close"));
  await clickOn(page.getByRole("link", { name }).first());
  return page.getByRole("dialog", { name });
}

test("a message waits for its uploads, and keeps its files through a reload, Retry and Edit", async () => {
  const { page, server } = await openApp({
    files: { "desktop/folder/a.txt": "a", "desktop/big.bin": "x".repeat(8_000_000) },
    config: "limits: { file_bytes: 2048 }",
    expectedErrors: /413|net::ERR_/,
  });
  const tray = page.getByRole("list", { name: "Files to send" });
  const composer = page.getByRole("textbox", { name: "Message" });
  const sent = async (): Promise<string[]> =>
    (await server.api<RunList>("GET", "/runs")).runs.map(
      ({ message, attachments = [] }) => `${message}: ${attachments.map(({ name }) => name)}`,
    );

  await dropFiles(page.getByRole("banner"), [server.path("desktop/folder/a.txt")]);
  await page.getByText("To attach a file, drop it on the chat").waitFor();
  await dropFiles(page.getByRole("log"), [server.path("desktop/folder"), server.path("desktop/big.bin")]);
  await expectText(tray, /A folder cannot be attached.*big\.bin.*limits\.file_bytes/s);
  await composer.press("Enter");
  await page.getByText("Nothing was sent, because “folder” is not attached.").waitFor();
  for (const name of ["folder", "big.bin"]) await clickOn(button(tray, `Remove ${name}`));

  await page.route("**/api/files?*", (route) => route.abort(), { times: 1 });
  await pick(page, { 'отчёт "1".txt': "one" });
  await clickOn(button(tray, 'Upload отчёт "1".txt again'));
  await tray.getByRole("link", { name: "отчёт" }).waitFor();
  await page.reload();
  await tray.getByRole("link", { name: "отчёт" }).waitFor();

  const slow = gate();
  await page.route("**/api/files?*", (route) => slow.opened.then(() => route.continue()));
  await composer.evaluate((field) => {
    const clipboardData = new DataTransfer();
    for (const name of ["pasted.txt", "mistake.txt"]) clipboardData.items.add(new File(["two"], name));
    field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  });
  await clickOn(button(tray, "Cancel mistake.txt"));
  await composer.press("Enter");
  await page.getByText("The message goes when its files are uploaded.").waitFor();
  expect(await sent()).toEqual([]);
  slow.open();
  await expectText(page.getByRole("list", { name: "Attachments" }), /отчёт.*pasted/s);

  await clickOn(button(page, "Retry"));
  await expect.poll(async () => (await sent()).length).toBe(2);
  await page.reload();
  await clickOn(button(page, "Edit the message"));
  await clickOn(button(tray, "Remove pasted.txt"));
  await say(page, "Only this one");
  const both = ': отчёт "1".txt,pasted.txt';
  expect(await sent()).toEqual(['Only this one: отчёт "1".txt', both, both]);
  await expectValue(composer, "");
  await tray.waitFor({ state: "detached" });
});

test("a PDF, Markdown and a diff show in the preview", async () => {
  const { page } = await openApp();
  await pick(page, {
    "two.pdf": pdfOf("First page", "Second page"),
    "torn.pdf": "%PDF-1.4\nand no more",
    "notes.md": "# Plan\n\n**Soon**",
    "fix.patch": "@@ -1 +1 @@\n-old\n+new\n",
  });
  const pdf = await preview(page, "two.pdf");
  await clickOn(button(pdf, "Next page"));
  const canvas = pdf.locator("canvas");
  await expect.poll(() => canvas.textContent()).toBe("Second page");
  const hasInk = await canvas.evaluate((drawn: HTMLCanvasElement) =>
    new Uint32Array(
      drawn.getContext("2d")?.getImageData(0, 0, drawn.width, drawn.height).data.buffer ?? [],
    ).includes(0xff000000),
  );
  expect(hasInk).toBe(true);
  await expectText(await preview(page, "torn.pdf"), "This PDF cannot be shown");
  await expectText((await preview(page, "notes.md")).locator("strong"), "Soon");
  await expectText((await preview(page, "fix.patch")).locator('[data-tone="ok"]'), "+new");
});

test("HTML and SVG reach neither the API nor another server, whether shown or downloaded", async () => {
  const heard: string[] = [];
  const listener = createServer((request, response) => {
    heard.push(request.url ?? "");
    response.end();
  });
  let connections = 0;
  listener.on("connection", () => connections++);
  const outside = `http://127.0.0.1:${await listen(listener)}`;
  onTestFinished(() => listener.close().closeAllConnections());
  const { page, server } = await openApp({
    script: () => ({ text: `![here](chart.svg) ![there](${outside}/chart.svg)` }),
    expectedErrors: new RegExp(`Content Security Policy|sandbox|401|403|net::ERR_|${outside}`),
  });
  const api = `${server.url}/api/status`;
  const statuses = new Set<number>();
  page.context().on("response", (response) => response.url() === api && statuses.add(response.status()));

  const loads = [outside, api].map(
    (url) => `<img src="${url}"><link rel="stylesheet" href="${url}"><iframe src="${url}"></iframe>`,
  );
  const html = `<h1>Report</h1>${loads.join("")}<output>Still</output>
    <button onclick="location = '${outside}'">Leave</button><button onclick="location = '${api}'">Ask</button>
    <script>
      const tries = [() => fetch("${outside}"), () => fetch("${api}", { credentials: "include" }), () => parent.document.title, () => document.cookie];
      Promise.allSettled(tries.map(async (attempt) => attempt())).then((results) => {
        document.querySelector("output").textContent = results.map(({ status }) => status).join();
      });
    </script>`;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30"><image href="${outside}"/><script>fetch("${outside}"); fetch("${api}")</script></svg>`;
  await pick(page, { "report.html": html, "chart.svg": svg });
  const turn = await say(page, "Look");
  await expectAttribute(turn, "data-status", "done");
  const drawn = turn.locator(".markdown img");
  await expect.poll(() => drawn.evaluate(({ naturalWidth }: HTMLImageElement) => naturalWidth)).toBe(40);

  const dialog = await preview(page, "report.html");
  const frame = dialog.locator("iframe").contentFrame();
  await expectText(frame.locator("output"), "Still");
  for (const name of ["Leave", "Ask"]) {
    await clickOn(button(dialog, "Run its scripts"));
    await expectText(frame.locator("output"), "rejected,rejected,rejected,rejected");
    await frame.getByRole("button", { name }).dispatchEvent("click");
    await frame.getByRole("heading", { name: "Report" }).waitFor({ state: "detached" });
    await clickOn(button(dialog, "Stop its scripts"));
  }

  // Opening a file's address saves it, so it never becomes a page of this origin.
  for (const link of await turn.getByRole("list", { name: "Attachments" }).locator("a").all()) {
    const href = await link.evaluate(({ href }: HTMLAnchorElement) => href);
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.evaluate((to) => location.assign(to), href),
    ]);
    expect(download.suggestedFilename()).toMatch(/^(report\.html|chart\.svg)$/);
  }
  expect([heard, [...statuses].filter((status) => status !== 401)]).toEqual([[], []]);
  // An older Chromium may lack Connection-Allowlist. It then connects before it refuses a request, and lets the
  // frame go to an address of this server, as a stranger.
  if (Number.parseInt(page.context().browser()?.version() ?? "", 10) >= 156)
    expect([connections, statuses.size]).toEqual([0, 0]);
});
