// The canvas and the panels under large text, double clicks, a second tab and the keyboard alone.

import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { expectText, node, openApp, say, visit } from "./harness";
import { clickOn, doubleClick, holdKey, secondTab, typeInto } from "./pointer";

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
  await holdKey(page, "Enter", () => page.locator("input:focus").waitFor());
  await page.keyboard.type("script\n");
  await page.getByRole("button", { name: "Revoke script" }).waitFor();
  await page.locator("button:focus", { hasText: "Add a token" }).waitFor();
  await tabTo(page, "Revoke script");
  // Held down, these would go on to cancel the question, and to close the settings.
  await holdKey(page, "Enter", () => page.getByRole("dialog", { name: "Revoke" }).waitFor());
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

test("when a control goes with the focus, no key acts behind its dialog, and Escape closes its panel", async () => {
  const { page, server } = await openApp();
  await visit(page, "/settings/directives");
  await typeInto(page.getByRole("textbox", { name: "Directives" }), "Mine");
  server.write("directives.md", "Theirs");
  await clickOn(page.getByRole("button", { name: "Take that version" }));
  await page.getByRole("button", { name: "Bring it back" }).waitFor();
  await page.keyboard.press("n");
  expect(new URL(page.url()).pathname).toBe("/settings/directives");
  await page.keyboard.press("Escape");

  await server.api("DELETE", "/skills/planner");
  await clickOn(page.getByRole("link", { name: "Changes" }));
  await clickOn(page.getByText("Deleted in the page"));
  await clickOn(page.getByRole("button", { name: "Undo" }));
  await page.getByText("Undone", { exact: true }).waitFor();
  await page.keyboard.press("Escape");
  await page.locator(".panel").waitFor({ state: "detached" });
});

test("in a low window, a form's error comes into view, and a toast can be used over a dialog", async () => {
  const { page, server } = await openApp({
    browser: { viewport: { width: 1200, height: 480 } },
    expectedErrors: /status of 422/,
  });
  await visit(page, "/skills/planner");
  await clickOn(page.getByRole("button", { name: "Delete the skill" }));
  await clickOn(page.getByRole("button", { name: "Delete", exact: true }));
  const undo = page.getByRole("button", { name: "Undo" });
  await undo.waitFor();
  await clickOn(page.getByRole("link", { name: "Settings" }));
  await page.getByRole("dialog").waitFor();
  await clickOn(undo);
  await page.getByRole("region", { name: "planner" }).waitFor();
  expect(server.read("skills/planner.yaml")).toContain("name: planner");

  await visit(page, "/settings/schedules");
  await clickOn(page.getByRole("button", { name: "Add a schedule" }));
  await typeInto(page.getByLabel("Skill", { exact: true }), "planner");
  await typeInto(page.getByLabel("Name"), "weekly");
  await typeInto(page.getByLabel("When", { exact: true }), "mondays\n");
  const isInView = (alert: Element): boolean => {
    const { x, y, width, height } = alert.getBoundingClientRect();
    return alert.contains(document.elementFromPoint(x + width / 2, y + height - 2));
  };
  await expect.poll(() => page.getByRole("alert").evaluate(isInView)).toBe(true);
});
