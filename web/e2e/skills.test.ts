// Skill files on disk, and what the canvas and the inspector make of them.

import { expect, test } from "vitest";
import { digest } from "./demo";
import { expectAttribute, expectText, node, openApp, positions, say, wire } from "./harness";

test("a saved file appears, flashes, keeps its last valid version, and fades", async () => {
  const { page, server, model } = await openApp();
  await node(page, "skill:planner").waitFor();
  // The marks of a change last only a moment, so they are recorded as they come.
  const changes = await page.evaluateHandle(() => {
    const seen = new Set<string | undefined>();
    const record = (): unknown =>
      seen.add(document.querySelector<HTMLElement>("[data-change]")?.dataset.change);
    new MutationObserver(record).observe(document.body, { subtree: true, childList: true, attributes: true });
    return seen;
  });
  const saw = (change: string): Promise<boolean> => changes.evaluate((seen, name) => seen.has(name), change);
  const before = await positions(page);
  const card = node(page, "skill:daily-digest");

  server.write("skills/digest.yaml", digest("the first version"));
  await expectText(
    card,
    /Daily digest\s+\/digest \*\s+the first version\s+Lacks mcp:mail\. .+\s+Files\s+Ready/,
  );
  expect(await saw("added")).toBe(true);
  expect(await positions(page)).toMatchObject(before);

  server.write("skills/digest.yaml", digest("the second version"));
  await expectText(card, "the second version");
  expect(await saw("modified")).toBe(true);

  server.write("skills/digest.yaml", `${digest("the broken version")}rules: [unclosed\n`);
  await expectText(card, /the second version\s+Line 6: .+\s+Files\s+Stale/);
  await expectText(await say(page, "/digest today"), "Done.");
  expect(model.requests[0]?.system).toContain("You are the second version");

  server.remove("skills/digest.yaml");
  await card.waitFor({ state: "detached" });
  expect(await saw("removed")).toBe(true);
  expect(await positions(page)).toEqual(before);
});

test("a file that never loaded shows with its line, and becomes a skill in the same place", async () => {
  const { page, server } = await openApp({
    files: { "skills/draft.yaml": "name: draft\ntools: [unclosed\n" },
  });
  const key = `file:${server.path("skills/draft.yaml")}`;
  await expectText(node(page, key), /draft\.yaml\s+Line 2: .+\s+Did not load/);
  const place = (await positions(page))[key];

  await node(page, key).click();
  const problems = page.getByRole("region", { name: "Problems" });
  await expectText(problems, /draft\.yaml[\s\S]+Line 2: /);

  server.write("skills/draft.yaml", "name: draft\ndescription: Mended\npersonality: Help.\n");
  await expectText(node(page, "skill:draft"), "Mended");
  await node(page, key).waitFor({ state: "detached" });
  expect((await positions(page))["skill:draft"]).toEqual(place);
  expect(await problems.innerText()).not.toContain("draft.yaml");
});

test("an example that reaches another skill marks the node", async () => {
  const { page, server } = await openApp();
  server.write(
    "skills/tides.yaml",
    "name: tides\ndescription: Tide tables\npersonality: Help.\nexamples: [Debug this Python function and fix the code]\n",
  );
  await expectText(node(page, "skill:tides"), "1 failing");
  await node(page, "skill:tides").click();
  await expectText(page.getByRole("region", { name: "tides" }), "It goes to coder");
});

test("the inspector shows a skill's reach, and disables and deletes it", async () => {
  const { page, server } = await openApp({ files: { "skills/digest.yaml": digest("a **bold** reader") } });
  await page.goto(`${server.url}/skills/daily-digest`);
  const panel = page.getByRole("region", { name: "Daily digest" });
  await expectText(panel, /read_file[\s\S]+mcp:mail is missing/);
  await expectAttribute(wire(page, "skill:daily-digest", "tool:filesystem"), "data-look", "reach");
  await panel.getByRole("button", { name: "Instructions" }).click();
  await expectText(panel.locator(".markdown strong"), "bold");

  await panel.getByRole("button", { name: "Disable" }).click();
  await expectAttribute(node(page, "skill:daily-digest"), "data-state", "disabled");

  await panel.getByRole("button", { name: "Delete the skill" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete", exact: true }).click();
  await node(page, "skill:daily-digest").waitFor({ state: "detached" });
  expect(() => server.read("skills/digest.yaml")).toThrow("ENOENT");

  await node(page, "tool:filesystem").click();
  await expectText(page.getByRole("region", { name: "Files" }), /may use these[\s\S]+coder/);
});
