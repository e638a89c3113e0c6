import { expect, test } from "vitest";
import { violations } from "./accessibility";
import { button, expectText, openApp, say, visit } from "./harness";
import { clickOn } from "./pointer";

test("a reply, a skill and a day show their tokens and cost, and an unknown price shows as unknown", async () => {
  const { page } = await openApp({
    script: () => ({ text: "Done.", cached: 90 }),
    files: {
      "skills/paid.yaml": "name: paid\ndescription: Costs money\npersonality: Work.\nmodel: test:dear",
    },
    prices: "{ dear: { input: 100, cached_input: 10, output: 500 } }",
  });
  await clickOn(page.getByRole("link", { name: "Costs" }));
  const panel = page.getByRole("region", { name: "Costs" });
  await expectText(panel, "Nothing spent");

  const spent = "150 tokens, 75% cached, $0.019";
  await expectText(await say(page, "/paid work"), spent);
  await expectText(panel, spent);
  await expectText(await say(page, "/plan a shed"), "150 tokens, 75% cached, cost unknown");
  await expectText(panel, /300 tokens, 75% cached, over \$0.019[\s\S]+No price is known for test:scripted/);
  await expectText(
    panel.getByRole("table", { name: "By skill" }),
    /paid\s+150\s+75%\s+\$0.019\s+planner\s+150\s+75%\s+unknown/,
  );
  await clickOn(button(panel, "7 days"));
  await expect.poll(() => panel.locator(".day-bars > div").count()).toBe(7);
  expect(await violations(page)).toEqual([]);

  await visit(page, "/skills/paid");
  await expectText(page.locator(".panel"), spent);
});
