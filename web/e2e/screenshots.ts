// Makes the pictures in docs/images: `SKILLWIRE_BIN=... npm run screenshots`.

import type { Page } from "playwright-core";
import { test } from "vitest";
import { DEMO_FILES, DEMO_REQUEST, demoScript, manySkills } from "./demo";
import { expectAttribute, node, openApp, say } from "./harness";

// The address is never asked for anything. It only makes web search available.
const config = 'web:\n  search: { provider: searxng, url: "https://search.invalid" }';

async function shoot(page: Page, name: string): Promise<void> {
  await page.evaluate(() => document.fonts.ready);
  await page.screenshot({ path: `../docs/images/${name}.png`, animations: "disabled" });
}

test("canvas and run", async () => {
  const { page } = await openApp({
    script: demoScript,
    files: DEMO_FILES,
    config,
    browser: { deviceScaleFactor: 1.5, reducedMotion: "reduce" },
  });
  const turn = await say(page, DEMO_REQUEST);
  await expectAttribute(node(page, "skill:coder"), "data-light", "waiting");
  await shoot(page, "canvas");

  await page.emulateMedia({ colorScheme: "dark" });
  await turn.getByRole("button", { name: "Approve" }).click();
  await turn.getByRole("button", { name: "Why this skill?" }).click();
  await turn.getByRole("link", { name: "Run details" }).click();
  await page.getByRole("slider").waitFor();

  await shoot(page, "run");
});

test("clusters", async () => {
  const { page } = await openApp({ files: manySkills(800), config });
  await page.locator(".cluster").first().waitFor();
  await shoot(page, "clusters");
});
