// Memory and workers.

import { expect, test } from "vitest";
import { expectAttribute, expectText, gate, node, openApp, say, wire } from "./harness";

test("a recall lights the memory, which can be read and forgotten", async () => {
  const { page, server, model } = await openApp({
    files: {
      "skills/recall.yaml":
        "name: recall\ndescription: Recalls\npersonality: Recall.\nmemory_strategy: HistoricalTasks\n",
    },
  });
  await expectText(await say(page, "/recall the blue door"), "Done.");
  await expect.poll(() => server.api("GET", "/memory")).toMatchObject({ memories: [{ kind: "task" }] });
  model.script = () => ({ text: [gate().opened] });
  await expectText(await say(page, "/recall again"), /HistoricalTasks\s+about \d+ tokens/);
  await expectAttribute(wire(page, "memory", "brain"), "data-look", "running");

  await node(page, "memory").click();
  const panel = page.getByRole("region", { name: "Memory" });
  await panel.getByText("the blue door").click();
  await panel.getByRole("button", { name: "Forget", exact: true }).click();
  await panel.getByText("Nothing is remembered yet").waitFor();
});

test("workers show side by side", async () => {
  const rest = gate();
  const tasks = [{ task: "Shorten it", role: "summary" }, { task: "Count it" }];
  const { page } = await openApp({
    script: ({ tools, toolResults }) => {
      if (!tools.includes("run_workers")) return { text: [rest.opened, "A part."] };
      return toolResults.length > 0
        ? { text: "Put together." }
        : { calls: [{ name: "run_workers", arguments: { tasks } }] };
    },
  });
  const turn = await say(page, "/split the work");
  await expectText(node(page, "skill:team-lead"), "2 of 2 workers");
  await expectAttribute(wire(page, "skill:team-lead", "skill:summarizer"), "data-look", "running");
  rest.open();
  await expectText(turn, "Put together.");
  expect((await turn.locator(".nested .badge").allInnerTexts()).sort()).toEqual(["1 of 2", "2 of 2"]);
});
