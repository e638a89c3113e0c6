// What is typed in the chat is never lost, and goes where it was meant to.

import type { Locator, Page } from "playwright-core";
import { expect, test } from "vitest";
import { chain, manySkills } from "./demo";
import { button, expectAttribute, expectText, gate, node, openApp, say, visit } from "./harness";
import { clickOn, expectValue, holdKey, secondTab, typeInto } from "./pointer";

const composerOf = (page: Page): Locator => page.getByRole("textbox", { name: "Message" });

test("the draft outlasts a reload, Use, a suggestion and an edit that is cancelled", async () => {
  const { page } = await openApp();
  const composer = composerOf(page);
  await typeInto(composer, "a trip to Oslo");
  await page.reload();
  await expectValue(composer, "a trip to Oslo");
  await clickOn(page.locator(".suggestion", { hasText: "/code" }));
  await expectValue(composer, "/code a trip to Oslo");
  await clickOn(node(page, "skill:planner"));
  await clickOn(button(page, "Use"));
  await expectValue(composer, "/plan a trip to Oslo");
  await composer.press("Enter");
  await expectText(page.getByRole("log"), "Done.");

  await typeInto(composer, "and back");
  await clickOn(button(page, "Edit the message"));
  await expectValue(composer, "/plan a trip to Oslo");
  await typeInto(composer, "/plan a trip to Bergen");
  await page.reload();
  await expectValue(composer, "/plan a trip to Bergen");
  await clickOn(button(page, "Cancel"));
  await expectValue(composer, "and back");

  await clickOn(button(page, "Edit the message"));
  await typeInto(composer, "/plan a trip to Bodø");
  await page.keyboard.press("Enter");
  await expect.poll(() => page.locator(".bubble").allInnerTexts()).toEqual(["/plan a trip to Bodø"]);
  await expectValue(composer, "and back");
  await page.reload();
  await clickOn(button(page, "New conversation"));
  await expectValue(composer, "");
  await clickOn(button(page, "Conversations"));
  await clickOn(button(page, "Rename"));
  await typeInto(page.getByRole("textbox", { name: "Title" }), "Norway");
  await page.reload();
  for (const name of ["Conversations", "Rename"]) await clickOn(button(page, name));
  await expectValue(page.getByRole("textbox", { name: "Title" }), "Norway");
  await page.keyboard.press("Enter");
  await clickOn(page.getByRole("button", { name: /^Norway.+has an unsent message/ }));
  await expectValue(composer, "and back");
});

test("a draft follows its writer, and each tab keeps its own conversation and text", async () => {
  const { page } = await openApp();
  await expectText(await say(page, "First"), "Done.");
  await typeInto(composerOf(page), "Meant for the first");
  const other = await secondTab(page);
  await expectValue(composerOf(other), "Meant for the first");
  await clickOn(button(other, "New conversation"));
  await expectText(await say(other, "Second"), "Done.");
  await typeInto(composerOf(other), "Meant for a third");
  await clickOn(button(other, "New conversation"));
  await expectValue(composerOf(other), "Meant for a third");

  await page.reload();
  await expectText(page.getByRole("log"), "First");
  await expectValue(composerOf(page), "Meant for the first");
});

test("a message that the server has not answered is back after a reload", async () => {
  const { page } = await openApp();
  await page.route("**/api/runs", () => gate().opened);
  await typeInto(composerOf(page), "Are you there?");
  await page.keyboard.press("Enter");
  await expectValue(composerOf(page), "");
  await page.reload();
  await expectValue(composerOf(page), "Are you there?");
});

test("when the browser's storage is full, the page says so and keeps the text", async () => {
  const { page } = await openApp();
  await page.evaluate(() => {
    for (let size = 1 << 22; size >= 1; size >>= 1) {
      try {
        localStorage.setItem("filler", (localStorage.getItem("filler") ?? "") + "x".repeat(size));
      } catch {
        // The next piece is smaller.
      }
    }
  });
  await typeInto(composerOf(page), "Still here");
  await page.getByText("storage is full").waitFor();
  await expectValue(composerOf(page), "Still here");
});

test("Enter held on a completion picks it and sends nothing", async () => {
  const { page } = await openApp();
  await typeInto(composerOf(page), "/pla");
  await holdKey(page, "Enter");
  await expectValue(composerOf(page), "/plan ");
});

test("Use runs its own skill when another has the same trigger", async () => {
  const skill = (name: string): string =>
    `name: ${name}\ndescription: Ships\ntrigger: "/ship *"\npersonality: I am ${name}.\n`;
  const names = ["by-air", "by-sea", "ship"];
  const { page, model } = await openApp({
    files: Object.fromEntries(names.map((name) => [`skills/${name}.yaml`, skill(name)])),
  });
  for (const [index, name] of names.entries()) {
    await visit(page, `/skills/${name}`);
    await clickOn(
      page.getByRole("region", { name, exact: true }).getByRole("button", { name: "Use", exact: true }),
    );
    await page.locator("#composer:focus").waitFor();
    await page.keyboard.type("a parcel\n");
    await expect.poll(() => model.requests[index]?.system).toContain(`I am ${name}.`);
  }
});

test("an edited approval text and a reason outlast a reload, and show in a second tab", async () => {
  const { page, server } = await openApp({
    files: { "pipelines/check.yaml": "stages: [{ id: review, approval: Is this right? }]\n" },
  });
  const run = await server.api<{ id: string }>("POST", "/runs", { message: "A draft", pipeline: "check" });
  await clickOn(page.getByRole("link", { name: "Approvals 1" }));
  const textOf = (tab: Page): Locator => tab.getByRole("textbox", { name: "Text to review" });
  await typeInto(textOf(page), "A better draft");
  await clickOn(button(page, "Deny…"));
  await page.keyboard.type("Second thoughts");
  await page.reload();
  await expectValue(textOf(page), "A better draft");
  await clickOn(button(page, "Deny…"));
  await expectValue(page.getByRole("textbox", { name: "Reason" }), "Second thoughts");

  const other = await secondTab(page);
  await expectValue(textOf(other), "A better draft");
  await clickOn(button(other, "Approve"));
  await expect.poll(() => server.api("GET", `/runs/${run.id}`)).toMatchObject({ output: "A better draft" });
});

test("Why this skill? shows the chosen skill, however low it ranked", async () => {
  const { page, model } = await openApp({ files: manySkills(200) });
  async function why(skill: string): Promise<Locator> {
    model.script = ({ system }) => (system.includes("# Skill: assistant") ? chain(skill) : { text: "Done." });
    await clickOn(button(page, "New conversation"));
    const turn = await say(page, "Audit anything about billing");
    await expectAttribute(turn, "data-status", "done");
    await clickOn(button(page, "Why this skill?"));
    return turn.getByRole("region", { name: "Why this skill" });
  }
  const unranked = await why("video-tidy-177");
  await expectText(unranked, /video-tidy-177\s+chosen\s+It was not on the shortlist/);
  await clickOn(unranked.getByRole("button", { name: /^Show all/ }));
  const [last = ""] = (await unranked.getByRole("listitem").last().innerText()).split("\n");

  const rows = (await why(last)).getByRole("listitem");
  await expectText(rows.last(), new RegExp(`${last}\\s+chosen`));
  expect(await rows.count()).toBe(6);
});

test("a run from the API opens in the chat, and the conversation goes on from it", async () => {
  const { page, server } = await openApp();
  const run = await server.api<{ id: string }>("POST", "/runs", { message: "From a script", wait: true });
  await clickOn(button(page, "Conversations"));
  await visit(page, `/runs/${run.id}`);
  await clickOn(button(page, "Open the conversation"));
  await expectText(page.getByRole("log"), /From a script[\s\S]+Done\./);
  await expectText(await say(page, "And then?"), "Done.");
  await page.reload();
  await expect.poll(() => page.locator(".bubble").allInnerTexts()).toEqual(["From a script", "And then?"]);
});

test("Retry and Edit keep the skill or the pipeline that a run's request named", async () => {
  const { page, server, model } = await openApp({
    files: { "pipelines/flow.yaml": "stages: [{ id: sum, skill: summarizer }]\n" },
  });
  async function open(target: object): Promise<void> {
    const run = await server.api<{ id: string }>("POST", "/runs", {
      message: "A shed",
      wait: true,
      ...target,
    });
    await visit(page, `/runs/${run.id}`);
    await clickOn(button(page, "Open the conversation"));
    await page.locator(`.turn a[href="/runs/${run.id}"]`).waitFor();
  }
  async function expectSameSkillAgain(requests: number): Promise<void> {
    await expect.poll(() => model.requests).toHaveLength(requests);
    expect(model.requests.at(-1)?.system).toBe(model.requests.at(-2)?.system);
  }
  await open({ skill: "planner" });
  await clickOn(button(page, "Retry"));
  await expectSameSkillAgain(2);

  await open({ pipeline: "flow" });
  await clickOn(button(page, "Edit the message"));
  await typeInto(composerOf(page), "A barn\n");
  await expectSameSkillAgain(4);

  await open({ pipeline: "flow", editor: { pins: { sum: "Pinned" } } });
  expect(await button(page, "Retry").or(button(page, "Edit the message")).count()).toBe(0);
});
