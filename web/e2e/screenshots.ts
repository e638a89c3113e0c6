// Makes the pictures in docs/images: `SKILLWIRE_BIN=... npm run screenshots`.

import type { Page } from "playwright-core";
import { test } from "vitest";
import { openBoard } from "./board";
import { DEMO_FILES, DEMO_REQUEST, demoScript, manySkills } from "./demo";
import { expectAttribute, node, openApp, say, visit } from "./harness";
import { dropFiles } from "./pointer";
import { AUTONOMOUS, WORKBOOK_FILES, WORKBOOK_REQUEST, workbookScript } from "./samples";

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
  await turn.getByRole("button", { name: "Approve", disabled: false }).waitFor();
  await shoot(page, "canvas");

  await page.emulateMedia({ colorScheme: "dark" });
  await turn.getByRole("button", { name: "Approve" }).click();
  await turn.getByRole("button", { name: "Why this skill?" }).click();
  await turn.getByRole("link", { name: "Run details" }).click();
  await page.getByRole("slider").waitFor();
  await page.getByRole("button", { name: "Undo", disabled: false }).nth(1).waitFor();
  await shoot(page, "run");
});

test("files", async () => {
  const { page, server } = await openApp({
    script: workbookScript(),
    files: WORKBOOK_FILES,
    config: `${config}\n${AUTONOMOUS}`,
    browser: { deviceScaleFactor: 1.5, reducedMotion: "reduce" },
  });
  await dropFiles(page.getByRole("log"), [server.path("desktop/sales.csv")]);
  const turn = await say(page, WORKBOOK_REQUEST);
  await turn.getByRole("img", { name: "Revenue by region" }).waitFor();
  await turn.getByRole("button", { name: "Undo", disabled: false }).waitFor();
  await shoot(page, "files");
});

test("pipeline", async () => {
  const yaml = `name: Build a feature
stages:
  - { id: plan, skill: planner }
  - { id: review, approval: "Build this?", after: [plan] }
  - { id: code, skill: coder, after: [review] }
  - { id: notes, skill: summarizer, after: [review] }
`;
  const { page, board } = await openBoard(yaml, {
    script: (request) => {
      if (request.tools.length > 0) return demoScript(request);
      return {
        text: request.lastUser.includes("bucket")
          ? "Each API key now has its own limit."
          : "Keep a token bucket for each key, and answer 429 when it is empty.",
      };
    },
    files: DEMO_FILES,
    config,
    browser: { deviceScaleFactor: 1.5, reducedMotion: "reduce", viewport: { width: 1500, height: 760 } },
  });
  await board.run("A rate limiter for our API");
  await board.runBar.getByRole("button", { name: "Review" }).click();
  await board.inspector.getByRole("button", { name: /^Approve/ }).click();
  await board.expectStages({ code: "waiting", notes: "done" });
  await page.getByRole("button", { name: "Palette" }).click();
  await board.select("code");
  await page.getByRole("button", { name: "Fit to the window" }).click();
  await board.inspector.getByRole("button", { name: /^Approve/, disabled: false }).waitFor();
  await shoot(page, "pipeline");
});

test("compare", async () => {
  const reviewer = (rules: string): string =>
    `name: reviewer\ndescription: Reviews code for faults.\ntrigger: "/review *"\npersonality: |\n  Read the code before you judge it.\ntools: [read_file, search_files]\nrules:\n${rules}`;
  const { page, server } = await openApp({
    files: { "skills/reviewer.yaml": reviewer("  - Be brief\n") },
    script: ({ system }) => ({
      text: system.includes("Be brief")
        ? "The refill can overflow the bucket."
        : "**`api/limiter.py:4`**: the refill can overflow the bucket. After an idle hour, one key gets 3,600 requests at once.",
    }),
    config,
    browser: { deviceScaleFactor: 1.5, reducedMotion: "reduce" },
  });
  await visit(page, "/skills/reviewer");
  await page.getByRole("button", { name: "History" }).click();
  server.write(
    "skills/reviewer.yaml",
    reviewer("  - Give the file and line of each finding\n  - Show an input that goes wrong\n"),
  );
  await page.getByText("Changed on disk").click();
  await page.getByRole("link", { name: "Compare" }).click();
  await page.getByLabel("A message to try").fill("Review the rate limiter");
  await page.getByRole("button", { name: "Try both" }).click();
  await page.locator(".outcome").getByText("tokens").nth(1).waitFor();
  await shoot(page, "compare");
});

test("clusters", async () => {
  const { page } = await openApp({ files: manySkills(800), config });
  await page.locator(".cluster").first().waitFor();
  await shoot(page, "clusters");
});
