// Measures the page in Chromium: `SKILLWIRE_BIN=../target/release/skillwire npm run bench`.

import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "playwright-core";
import { test } from "vitest";
import { manySkills } from "./demo";
import { expectText, gate, node, openApp, say } from "./harness";

const PAN_MS = 3000;
const FRAME_MS = 1000 / 60;
const SAVES = 21;
/** The pause between saves. A card's flash lasts 1.4 s, and while anything moves a change waits for the next frame. */
const PAUSES_MS = { "on a page at rest": 1700, "while the last one still flashes": 300 };

function report(name: string, samples: number[], unit: string): void {
  const sorted = samples.toSorted((a, b) => a - b);
  const at = (share: number): string | undefined => sorted[Math.floor(share * sorted.length)]?.toFixed(1);
  const spread = samples.length > 1 ? `, the median of ${samples.length}; p90 ${at(0.9)}` : "";
  process.stdout.write(`${name}: ${at(0.5)} ${unit}${spread}\n`);
}

/**
 * The clocks once the frame that first shows `text` in the element has been laid out and painted. It asks for no
 * frame before the text is there, since a page that polls is drawn at other times than one at rest.
 */
function painted(page: Page, selector: string, text = ""): Promise<{ sinceLoad: number; at: number }> {
  return page.evaluate(
    async ([selector, text]) => {
      const changes = { subtree: true, childList: true, characterData: true };
      await new Promise<void>((resolve) => {
        const observer = new MutationObserver(look);
        function look(): void {
          if (!document.querySelector(selector)?.textContent.includes(text)) return;
          observer.disconnect();
          resolve();
        }
        observer.observe(document, changes);
        look();
      });
      // A frame's callbacks run before its layout and paint, and an urgent task that they post runs next.
      await new Promise(requestAnimationFrame);
      await scheduler.postTask(() => {}, { priority: "user-blocking" });
      return { sinceLoad: performance.now(), at: Date.now() };
    },
    [selector, text] as const,
  );
}

/** Drags the view round in a circle, one move for each frame, and gives the frames a second. */
function pan(page: Page): Promise<number> {
  return page.evaluate(async (ms) => {
    const mouse = (type: string, turn: number): MouseEvent =>
      new MouseEvent(type, {
        view: window,
        bubbles: true,
        clientX: 500 + 300 * Math.sin(turn),
        clientY: 450 + 300 * Math.cos(turn),
      });
    document.querySelector(".react-flow__pane")?.dispatchEvent(mouse("mousedown", 0));
    const start = performance.now();
    let frames = 0;
    for (; performance.now() - start < ms; frames++) {
      dispatchEvent(mouse("mousemove", (2 * Math.PI * (performance.now() - start)) / ms));
      await new Promise(requestAnimationFrame);
    }
    dispatchEvent(mouse("mouseup", 0));
    return (1000 * frames) / (performance.now() - start);
  }, PAN_MS);
}

test.each([1000, 10_000])("%i skills", { timeout: 600_000 }, async (skills) => {
  const { page, server, model } = await openApp({ files: manySkills(skills) });
  const loads: number[] = [];
  for (let round = 0; round < 5; round++) {
    await page.evaluate(() => localStorage.clear());
    await page.reload({ waitUntil: "commit" });
    loads.push((await painted(page, ".cluster")).sinceLoad);
  }
  report(`${skills} skills, load to painted canvas`, loads, "ms");
  report(`${skills} skills, panning over clusters`, [await pan(page)], "frames a second");

  await page.locator(".cluster", { hasText: "docker" }).first().click();
  await sleep(1000);
  report(`${skills} skills, panning in an open cluster`, [await pan(page)], "frames a second");
  model.script = () => ({
    text: [
      ...Array.from({ length: 400 }, (_, index) => ["one more **word** ", sleep(20 * index)]).flat(),
      gate().opened,
    ],
  });
  await expectText(await say(page, "/plan at length"), "word");
  report(`${skills} skills, the same while a reply streams`, [await pan(page)], "frames a second");
  await page.getByRole("button", { name: "Stop" }).click();

  await page.goto(`${server.url}/skills/planner`);
  await expectText(node(page, "skill:planner"), "Ready");
  for (const [when, pause] of Object.entries(PAUSES_MS)) {
    const saves: number[] = [];
    for (let round = 0; round < SAVES; round++) {
      const version = `Version ${pause}.${round}.`;
      const shown = painted(page, '[data-id="skill:planner"]', version);
      // A fixed pause would put every save at the same point between two frames.
      await sleep(pause + (FRAME_MS * round) / SAVES);
      const saved = Date.now();
      server.write("skills/planner.yaml", `name: planner\ndescription: ${version}\npersonality: Plan.\n`);
      saves.push((await shown).at - saved);
    }
    report(`${skills} skills, save to painted change, ${when}`, saves, "ms");
  }
});

test("memory", { timeout: 600_000 }, async () => {
  const { page, server } = await openApp();
  await say(page, "/plan first");
  const { conversations } = await server.api<{ conversations: { id: string }[] }>("GET", "/conversations");
  const devtools = await page.context().newCDPSession(page);
  for (let run = 1; run <= 1000; run++) {
    const message = `/plan number ${run}`;
    await server.api("POST", "/runs", { message, conversation: conversations[0]?.id, wait: true });
    if (run % 250 !== 0) continue;
    await expectText(page.getByRole("log"), message);
    await devtools.send("HeapProfiler.collectGarbage");
    report(`Heap after ${run} runs`, [(await devtools.send("Runtime.getHeapUsage")).usedSize / 1e6], "MB");
  }
});
