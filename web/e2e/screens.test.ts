// The canvas and the panels under large text, double clicks, a second tab and the keyboard alone.

import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { expectText, node, openApp, say, visit } from "./harness";
import { clickOn, doubleClick, holdKey, secondTab } from "./pointer";

/** Presses Tab until the focus is on the control with this name. */
async function tabTo(page: Page, name: string): Promise<void> {
  const focused = (): Promise<string | null | undefined> =>
    page.evaluate(() => document.activeElement?.ariaLabel ?? document.activeElement?.textContent);
  for (let presses = 0; presses < 100; presses++) {
    if ((await focused()) === name) return;
    await page.keyboard.press("Tab");
  }
  throw new Error(`Tab never reaches ${name}.`);
}

test.each([12, 16, 20, 24])(
  "with text of %i pixels, a card's text stays clear of its badges",
  async (size) => {
    const { page } = await openApp();
    await node(page, "skill:researcher").waitFor();
    await page.evaluate((size) => {
      for (const token of ["xs", "sm", "md"])
        document.documentElement.style.setProperty(`--text-${token}`, `${size}px`);
    }, size);
    const cards = await page.locator(".skill-card").evaluateAll((cards) =>
      cards.map((card) => {
        const foot = card.querySelector(".card-foot")?.getBoundingClientRect().top ?? 0;
        const edge = card.querySelector(".card-text")?.getBoundingClientRect().right ?? 0;
        const boxes = [...card.querySelectorAll(".card-text > *")].map((text) =>
          text.getBoundingClientRect(),
        );
        const shown = boxes.filter(({ left, height }) => left < edge && height > 0);
        return { readable: shown.length > 0, clear: shown.every(({ bottom }) => bottom <= foot) };
      }),
    );
    expect(new Set(cards.map(({ clear }) => clear))).toEqual(new Set([true]));
    // Beyond that size, not one line fits between the name and the badges.
    expect(cards.every(({ readable }) => readable)).toBe(size <= 20);
  },
);

test("a double click on a card leaves its panel open, and one on Close opens nothing", async () => {
  const { page } = await openApp({ browser: { reducedMotion: "reduce" } });
  for (const name of ["coder", "planner", "researcher"]) {
    const panel = page.getByRole("region", { name, exact: true });
    await doubleClick(node(page, `skill:${name}`), () => panel.waitFor());
    expect(new URL(page.url()).pathname).toBe(`/skills/${name}`);
    await doubleClick(panel.getByRole("button", { name: "Close" }), () =>
      panel.waitFor({ state: "detached" }),
    );
    expect(new URL(page.url()).pathname).toBe("/");
  }
});

test("a double click forgets one memory, and another tab learns of it on return", async () => {
  const { page } = await openApp();
  for (const message of ["/plan one", "/plan two"]) await expectText(await say(page, message), "Done.");
  await visit(page, "/memory");
  const other = await secondTab(page);
  const memories = (tab: Page): Promise<number> => tab.locator(".panel summary").count();
  await expect.poll(() => memories(other)).toBe(2);
  for (const place of [1, 0]) await clickOn(page.locator(".panel summary").nth(place));
  await doubleClick(page.getByRole("button", { name: "Forget", exact: true }).first(), () =>
    expect.poll(() => memories(page)).toBe(1),
  );
  // Headless tabs all have the focus, so the browser never sends this itself.
  await other.evaluate(() => dispatchEvent(new Event("focus")));
  await expect.poll(() => memories(other)).toBe(1);
});

test("the keyboard alone sets up search, adds a token and answers an approval", async () => {
  const { page, server } = await openApp({
    script: ({ toolResults }) =>
      toolResults.length > 0
        ? { text: "Written." }
        : { calls: [{ name: "write_file", arguments: { path: "a.md", content: "new" } }] },
  });
  await tabTo(page, "Set up search");
  await page.keyboard.press("Enter");
  await page.getByRole("form", { name: "Search service" }).waitFor();
  await tabTo(page, "API tokens");
  await page.keyboard.press("Enter");
  await tabTo(page, "Add a token");
  await holdKey(page, "Enter");
  await page.keyboard.type("script\n");
  await tabTo(page, "Revoke script");
  // Held down, these would go on to cancel the question, and to close the settings.
  await holdKey(page, "Enter");
  await holdKey(page, "Escape", () =>
    page.getByRole("dialog", { name: "Revoke" }).waitFor({ state: "detached" }),
  );
  await page.locator('[aria-label="Revoke script"]:focus').waitFor();
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });

  await page.keyboard.press("/");
  await page.locator("#composer:focus").waitFor();
  await page.keyboard.type("/code a\n");
  await page.getByRole("button", { name: "Approve", disabled: false }).waitFor();
  await tabTo(page, "Approve");
  await page.keyboard.press("Space");
  await expectText(page.getByRole("log"), "Written.");
  expect(server.read("workspace/a.md")).toBe("new");
});
