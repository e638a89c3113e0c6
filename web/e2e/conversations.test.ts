// A conversation that goes on: the skill that stays, messages during a turn, the window, and the record.

import { expect, test } from "vitest";
import { button, expectAttribute, expectText, gate, openApp, say } from "./harness";
import type { Script } from "./model";
import { clickOn } from "./pointer";

const QUIZ = "name: quiz\ndescription: Asks questions\npersonality: Ask.\ntools: [ask_user]";
const named: Script = ({ system }) => ({ text: `From ${/# Skill: (.*)/.exec(system)?.[1]}.` });

test("the composer shows the skill that stays, and drops it", async () => {
  const { page } = await openApp({ script: named, files: { "skills/quiz.yaml": QUIZ } });
  const state = page.locator(".composer-state");
  await say(page, "/quiz start");
  await expectText(state, "Goes on with quiz");
  await expectText(await say(page, "Lisbon"), "From quiz.");
  await page.reload();

  await clickOn(button(state, "Leave quiz"));
  await expectText(state, "The next message leaves quiz");
  const turn = await say(page, "Something else");
  await expectText(turn, "From assistant.");
  await expect.poll(() => state.innerText()).not.toContain("quiz");

  await clickOn(button(turn, "Retry"));
  await expect.poll(() => page.locator(".turn").count()).toBe(3);
  await expectText(turn, "From assistant.");
});

test("a message during a turn shows inside it, and a retry keeps it", async () => {
  const held = gate();
  const { page, model } = await openApp({
    script: async ({ lastUser }) => {
      if (lastUser !== "look around") return { text: `Heard: ${lastUser}` };
      await held.opened;
      return { calls: [{ name: "list_directory", arguments: { path: "." } }] };
    },
  });
  const turn = await say(page, "look around");
  await expect.poll(() => model.requests.length).toBe(1);
  await expectText(await say(page, "only the top"), "It is read after");
  held.open();
  const whole = /look around[\s\S]+list_directory[\s\S]+only the top\s+Heard: only the top/;
  await expectText(turn, whole);
  await expect.poll(() => page.locator(".turn").count()).toBe(1);
  await page.reload();
  await expectText(turn, whole);

  await clickOn(button(turn, "Retry"));
  await expect
    .poll(() => model.requests.at(-1)?.messages)
    .toEqual([expect.stringMatching(/look around\n\nonly the top$/)]);
});

test("Stop ends the turn in progress, and the message that waited then has its own", async () => {
  const { page } = await openApp({
    script: ({ lastUser }) => ({ text: lastUser === "ramble" ? ["On and on", gate().opened] : "Short." }),
  });
  const first = await say(page, "ramble");
  await expectText(first, "On and on");
  const second = await say(page, "be short");
  await clickOn(button(page, "Stop"));
  await expectAttribute(first, "data-status", "cancelled");
  await expectText(second, "Short.");
});

test("the composer answers a skill's question", async () => {
  const { page } = await openApp({
    files: { "skills/quiz.yaml": QUIZ },
    script: ({ toolResults: [answer] }) =>
      answer
        ? { text: `${answer} is right.` }
        : { calls: [{ name: "ask_user", arguments: { question: "Which city?" } }] },
  });
  const turn = await say(page, "/quiz start");
  await turn.getByRole("textbox", { name: "Your answer" }).waitFor();
  await say(page, "Lisbon");
  await expectText(turn, "Lisbon is right.");
  await expect.poll(() => page.locator(".bubble").allInnerTexts()).toEqual(["/quiz start", "Lisbon"]);
  expect(await page.locator(".approval").count()).toBe(0);
});

test("the gauge says what fills the window, and a summary shows in the chat and in the next request", async () => {
  const { page } = await openApp({
    script: ({ system }) =>
      system.startsWith("Summarise")
        ? { text: "They spoke of <b>sheds</b>." }
        : { text: "Planks. ".repeat(500), input: 16_000 },
  });
  await say(page, "/plan a shed");
  await expectAttribute(await say(page, "a larger one"), "data-status", "done");
  await clickOn(button(page, "49% of the window"));
  const dialog = page.getByRole("dialog", { name: "The model's window" });
  await expectText(dialog, /of 32,768 tokens[\s\S]+Instructions\s+[1-9][\s\S]+Messages\s+[1-9]/);
  await clickOn(button(dialog, "Summarise now"));
  await clickOn(page.getByText("Older messages summarised"));
  await expectText(
    page.locator(".compaction"),
    /They spoke of <b>sheds<\/b>[\s\S]+a shed[\s\S]+a larger one/,
  );
  await expect
    .poll(async () => Number.parseInt(await page.locator(".gauge").innerText(), 10))
    .toBeLessThan(30);

  await clickOn((await say(page, "and a roof")).getByRole("link", { name: "Run details" }));
  const panel = page.locator(".panel");
  await clickOn(panel.locator("summary").first());
  await clickOn(panel.getByText("Request 1"));
  await clickOn(panel.getByText("[The earlier part"));
  await expectText(panel, /System[\s\S]+Tools[\s\S]+They spoke of <b>sheds<\/b>[\s\S]+Model[\s\S]+User/);
});
