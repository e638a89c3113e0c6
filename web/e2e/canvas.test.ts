// Finding one's way: at scale, by keyboard, at phone width, and with assistive technology.

import { expect, test } from "vitest";
import { violations } from "./accessibility";
import { DEMO_FILES, DEMO_REQUEST, demoScript, manySkills } from "./demo";
import { expectAttribute, expectText, gate, node, openApp, positions, say, visit } from "./harness";

test("a dragged card stays where it is dropped, and never on another", async () => {
  const { page, server } = await openApp();
  const otherTab = await page.context().newPage();
  await otherTab.goto(server.url);
  await node(otherTab, "skill:planner").waitFor();
  await page.bringToFront();
  await node(page, "skill:planner").waitFor();
  const { "skill:planner": start, "skill:coder": taken } = await positions(page);
  if (!start || !taken) throw new Error("The bundled skills are missing.");
  await page.mouse.move(start.x + 20, start.y + 20);
  await page.mouse.down();
  await page.mouse.move(taken.x + 30, taken.y + 30, { steps: 8 });
  await page.mouse.up();

  const { "skill:planner": dropped = start, ...others } = await positions(page);
  expect(dropped).not.toEqual(start);
  const covered = Object.values(others).filter(
    ({ x, y, width, height }) =>
      x < dropped.x + dropped.width &&
      dropped.x < x + width &&
      y < dropped.y + dropped.height &&
      dropped.y < y + height,
  );
  expect(covered).toEqual([]);
  const place = await page.getByTestId("rf__node-skill:planner").getAttribute("style");
  await expectAttribute(otherTab.getByTestId("rf__node-skill:planner"), "style", place);
  await page.reload();
  await expectAttribute(page.getByTestId("rf__node-skill:planner"), "style", place);
});

test("a thousand skills gather into clusters that open, and what is broken or running shows", async () => {
  const { page, server } = await openApp({
    files: manySkills(1000),
    script: () => ({ text: ["On it", gate().opened] }),
  });
  const cluster = page.locator(".cluster", { hasText: "docker" }).first();
  await cluster.waitFor();
  expect(await page.locator(".skill-card").count()).toBe(0);

  server.write("skills/legal-audit-7/SKILL.md", "---\nname: [unclosed\n");
  await page.locator(".cluster", { hasText: /legal.*1 broken/i }).waitFor();
  await say(page, "/email-audit-4 now");
  await page.locator(".cluster", { hasText: /email.*Running/i }).waitFor();

  await cluster.click();
  await page.locator(".skill-card", { hasText: "docker-" }).first().waitFor();
  expect(await page.locator(".skill-card").count()).toBeLessThan(400);

  await page.getByRole("button", { name: "1 broken" }).click();
  await expectText(node(page, "skill:legal-audit-7"), "Stale");
  await page.getByRole("textbox", { name: "Find skills" }).fill("travel-draft-836");
  await expectText(node(page, "skill:travel-draft-836"), "anything about travel");
  await page.getByText("1 found").waitFor();
});

test("the keyboard reaches a skill, the chat and the palette", async () => {
  const { page } = await openApp();
  await page.getByTestId("rf__node-skill:planner").focus();
  await page.keyboard.press("Enter");
  await page.getByRole("region", { name: "planner" }).waitFor();
  await page.keyboard.press("Escape");
  await page.waitForURL((url) => url.pathname === "/");

  await page.keyboard.press("Control+k");
  await page.getByRole("combobox").fill("researcher");
  await page.keyboard.press("Enter");
  await page.getByRole("region", { name: "researcher" }).waitFor();

  await page.keyboard.press("/");
  await page.locator("#composer:focus").waitFor();
  await page.keyboard.type("Hello\n");
  await expectText(page.getByRole("log"), "Done.");
});

test("at phone width the canvas and the chat take turns", async () => {
  const { page } = await openApp({ browser: { viewport: { width: 375, height: 720 } } });
  await page.getByRole("button", { name: "Chat" }).click();
  await expectText(await say(page, "/plan a walk"), "Done.");
  expect(await node(page, "brain").evaluate((brain) => brain.checkVisibility())).toBe(false);
  await page.getByRole("link", { name: "planner" }).click();
  await page.getByRole("region", { name: "planner" }).waitFor();
  expect(await page.evaluate(() => document.body.scrollWidth)).toBe(375);
  await page.setViewportSize({ width: 320, height: 720 });
  const last = await page.getByRole("link", { name: "Settings" }).boundingBox();
  expect(last && last.x + last.width).toBeLessThanOrEqual(320);
});

test.each(["light", "dark"] as const)("axe finds nothing serious in %s", async (colorScheme) => {
  const files = { ...DEMO_FILES, "skills/bad.yaml": "name: [unclosed\n" };
  const { page } = await openApp({
    script: demoScript,
    files,
    browser: { colorScheme, reducedMotion: "reduce" },
  });
  await (await say(page, DEMO_REQUEST)).getByRole("button", { name: "Approve" }).waitFor();
  expect(await page.evaluate(() => document.getAnimations().length)).toBe(0);
  const views = {
    "skills/coder": "Routing tests",
    problems: "Line 1",
    runs: "tokens",
    settings: "Ollama",
    "settings/tools": "Files",
    "settings/channels": "Add a bot",
    "settings/schedules": "Add a webhook",
    "settings/tokens": "Add a token",
    new: "Blank",
    "skills/coder/edit": "personality",
    "skills/coder/compare": "The two are the same",
    approvals: "api/limiter.py",
  };
  for (const [path, text] of Object.entries(views)) {
    await visit(page, `/${path}`);
    await page
      .locator(/^(settings|new)|\/.+\//.test(path) ? "dialog" : ".panel")
      .getByText(text)
      .first()
      .waitFor();
    expect(await violations(page), path).toEqual([]);
  }
});

// With SKILLWIRE_PAGE the scripts do not come from the server, which is what compresses them.
test.skipIf(process.env.SKILLWIRE_PAGE)(
  "a first load is at most 200 KB of JavaScript, with a conversation too",
  async () => {
    const { page } = await openApp({ script: () => ({ text: "A **bold** plan" }) });
    await expectText(await say(page, "/plan a walk"), "A bold plan");
    await page.reload();
    await expectText(page.getByRole("log").locator("strong"), "bold");
    const sizes = await page.evaluate(() =>
      (performance.getEntriesByType("resource") as PerformanceResourceTiming[])
        .filter(({ name }) => name.endsWith(".js"))
        .map(({ encodedBodySize }) => encodedBodySize),
    );
    expect(Math.min(...sizes)).toBeGreaterThan(0);
    expect(sizes.reduce((sum, size) => sum + size)).toBeLessThanOrEqual(200_000);
  },
);
