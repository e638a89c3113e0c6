// Text that looks like markup, wherever it can come from and wherever it shows.

import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { expectText, openApp, say } from "./harness";

const MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>';

async function expectOnlyText(page: Page): Promise<void> {
  expect(
    await page
      .locator("#root")
      .locator("img:not([src='/icon.svg']), script, b, [href^='javascript' i]")
      .count(),
  ).toBe(0);
  expect(await page.title()).toMatch(/Skillwire$/);
}

test("a reply stays text, and only its web addresses become links", async () => {
  const { page, server } = await openApp({
    script: () => ({
      text: `${MARKUP}\n\n![chart](${server.url}/leak.png) [run](javascript:alert(1)) [log in](/login) [docs](https://example.com/a) A &amp; B`,
    }),
  });
  const turn = await say(page, `Look: ${MARKUP}`);
  await expectText(turn.locator(".markdown"), `${MARKUP}\n\nImage: chart run log in docs A & B`);
  await expectOnlyText(page);
  const links = await turn
    .locator(".markdown a")
    .evaluateAll((all) => all.map((link) => link.getAttribute("href")));
  expect(links).toEqual([`${server.url}/leak.png`, "https://example.com/a"]);
});

test("names, files, tool calls and their results stay text in every view", async () => {
  const quoted = JSON.stringify(MARKUP);
  const skill = `name: "<b>odd</b>"\ndescription: ${quoted}\ntrigger: "/odd *"\ntags: [${quoted}]\npersonality: ${quoted}\ntools: [read_file, write_file]\n`;
  const calls = [
    { name: "read_file", arguments: { path: "page.html" } },
    { name: "write_file", arguments: { path: "<b>.html", content: MARKUP } },
  ];
  const { page, server } = await openApp({
    files: {
      "skills/odd.yaml": skill,
      "skills/<b>broken.yaml": `name: [${quoted}\n`,
      "pipelines/odd.yaml": `name: ${quoted}\nstages: [{ id: ask, approval: ${quoted} }]\n`,
      "workspace/page.html": MARKUP,
    },
    script: ({ toolResults }) => ({ calls: calls.slice(toolResults.length, toolResults.length + 1) }),
  });
  const turn = await say(page, `/odd ${MARKUP}`);
  await turn.getByRole("button", { name: "Approve" }).waitFor();
  await turn.locator(".call summary").first().click();
  await expectText(turn.locator(".call").first(), MARKUP);
  await expectText(page.getByRole("region", { name: "Brain Canvas" }), "<b>odd</b>");
  await expectOnlyText(page);

  const { runs } = await server.api<{ runs: { id: string }[] }>("GET", "/runs");
  const views = [
    "skills/b-odd-b",
    "skills/b-odd-b/edit",
    "skills/b-odd-b/compare",
    "approvals",
    "runs",
    `runs/${runs[0]?.id}`,
    "pipelines",
    "pipelines/odd",
  ];
  for (const view of views) {
    await page.goto(`${server.url}/${view}`);
    const place = view.startsWith("pipelines") ? "main" : view.split("/").length > 2 ? "dialog" : ".panel";
    await page.locator(place).getByText("onerror=").first().waitFor();
    await expectOnlyText(page);
  }
  await page.goto(`${server.url}/problems`);
  await expectText(page.locator(".panel"), "<b>broken.yaml");
  await expectOnlyText(page);
});
