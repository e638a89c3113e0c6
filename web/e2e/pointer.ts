// Gestures as a hand makes them, with the real mouse and keyboard.

import type { Locator, Page } from "playwright-core";
import { expect } from "vitest";

/** Waits until the element can be clicked, and gives its centre. */
export async function centreOf(element: Locator): Promise<{ x: number; y: number }> {
  await expect.poll(() => element.isEnabled()).toBe(true);
  await element.hover();
  const box = await element.boundingBox();
  if (!box) throw new Error(`${element} is not on the screen.`);
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

/** An answer from the server can move the element as the pointer comes. Playwright then holds the click back, and aims again. */
export function clickOn(element: Locator): Promise<void> {
  return element.click();
}

/** `between` waits for what the first click brings about, so that the second surely meets the changed page. */
export async function doubleClick(element: Locator, between?: () => Promise<unknown>): Promise<void> {
  const { mouse } = element.page();
  await clickOn(element);
  await between?.();
  await mouse.down({ clickCount: 2 });
  await mouse.up({ clickCount: 2 });
}

/** Holds a key until it has repeated. `between` waits for what its first stroke brings about. */
export async function holdKey(page: Page, key: string, between?: () => Promise<unknown>): Promise<void> {
  await page.keyboard.down(key);
  await between?.();
  for (let repeat = 0; repeat < 3; repeat++) await page.keyboard.down(key);
  await page.keyboard.up(key);
}

/** Clicks into a field, and types over what it holds. */
export async function typeInto(field: Locator, text: string): Promise<void> {
  await clickOn(field);
  const { keyboard } = field.page();
  await keyboard.press("ControlOrMeta+A");
  await (text === "" ? keyboard.press("Delete") : keyboard.type(text));
}

/** Waits until the field holds this text. */
export async function expectValue(field: Locator, text: string): Promise<void> {
  await expect.poll(() => field.inputValue()).toBe(text);
}

/** Another tab of the same browser, at the same address. */
export async function secondTab(page: Page): Promise<Page> {
  const tab = await page.context().newPage();
  await tab.goto(page.url());
  await tab.getByRole("navigation", { name: "Mode", includeHidden: true }).waitFor();
  return tab;
}

/** Drags files or folders in from the desktop. */
export async function dropFiles(target: Locator, paths: string[]): Promise<void> {
  const point = await centreOf(target);
  const devtools = await target.page().context().newCDPSession(target.page());
  const data = { items: [], files: paths, dragOperationsMask: 1 };
  // The browser answers before the page has heard of the drop.
  const heard = await target.page().evaluateHandle(() => ({
    drop: new Promise<void>((resolve) => addEventListener("drop", () => resolve(), { once: true })),
  }));
  for (const type of ["dragEnter", "dragOver", "drop"] as const) {
    await devtools.send("Input.dispatchDragEvent", { type, data, ...point });
  }
  await heard.evaluate(({ drop }) => drop);
  await devtools.detach();
}
