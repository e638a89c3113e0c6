// A chat that has used up its rounds of tool calls.

import { expect, test } from "vitest";
import { expectText, openApp, say } from "./harness";
import { doubleClick } from "./pointer";

test("a chat that ran out of rounds goes on with one click, and keeps its calls", async () => {
  const { page, model } = await openApp({
    config: "limits: { tool_rounds: 2 }",
    files: { "workspace/0.txt": "a", "workspace/1.txt": "b", "workspace/2.txt": "c" },
    script: ({ tools, toolResults: { length: done } }) => {
      if (done === 3) return { text: "All three are fine." };
      if (tools.length === 0) return { text: "Two are fine. The third is left." };
      return { calls: [{ name: "read_file", arguments: { path: `${done}.txt` } }] };
    },
  });
  const turn = await say(page, "/code check the files");
  await expectText(turn, "used up its rounds");
  await page.reload();
  await doubleClick(turn.getByRole("button", { name: "Go on" }));
  await expectText(turn, "All three are fine.");
  expect(await turn.getByText("read_file").count()).toBe(3);
  expect(await turn.getByText(/Cut short|Go on|Attempt/).count()).toBe(0);
  expect(model.requests).toHaveLength(5);
});
