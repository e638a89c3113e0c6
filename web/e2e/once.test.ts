import { expect, test } from "vitest";
import { type App, expectAttribute, openApp, say } from "./harness";
import type { Script } from "./model";
import { centreOf, clickOn, doubleClick, holdKey } from "./pointer";

const twoWrites: Script = ({ toolResults }) =>
  toolResults.length > 0
    ? { text: "Written." }
    : {
        calls: ["a", "b"].map((name) => ({
          name: "write_file",
          arguments: { path: `${name}.md`, content: "new\n" },
        })),
      };
const files = { "workspace/a.md": "old\n", "workspace/b.md": "old\n" };

/** Denies the write that is left, and gives both files as the run leaves them. */
async function denyTheRest({ page, server }: App): Promise<string[]> {
  await clickOn(page.getByRole("button", { name: "Deny…" }));
  await page.keyboard.press("Enter");
  await expectAttribute(page.locator(".turn"), "data-status", "done");
  return [server.read("workspace/a.md"), server.read("workspace/b.md")];
}

test("a double click on Approve leaves the card that takes its place", async () => {
  const app = await openApp({ script: twoWrites, files });
  await say(app.page, "/code both");
  const approve = app.page.getByRole("button", { name: "Approve" });
  await doubleClick(approve, async () => {
    await app.page.getByRole("region", { name: /Approval: .*b\.md/ }).waitFor();
    await centreOf(approve);
  });
  expect(await denyTheRest(app)).toEqual(["new\n", "old\n"]);
});

test("a card that has just appeared takes no click", async () => {
  const app = await openApp({ script: twoWrites, files });
  await app.page.clock.install();
  await say(app.page, "/code both");
  const approve = app.page.getByRole("button", { name: "Approve" });
  const next = app.page.getByRole("region", { name: /Approval: .*b\.md/ });
  const { x, y } = await centreOf(approve);
  await app.page.clock.pauseAt(Date.now() + 60_000);
  await app.page.mouse.click(x, y);
  await expect.poll(() => app.page.clock.runFor(10).then(() => next.count())).toBe(1);
  await approve.click({ force: true });
  await app.page.clock.resume();
  expect(await denyTheRest(app)).toEqual(["new\n", "old\n"]);
});

test("a double click on Retry, or Enter held on it, starts one run", async () => {
  const { page, model } = await openApp();
  model.script = () => ({ text: `Answer ${model.requests.length}.` });
  await say(page, "hello");
  const retry = page.getByRole("button", { name: "Retry" });
  await doubleClick(retry);
  await page.getByText("Answer 2.").waitFor();
  await doubleClick(retry, () =>
    page
      .getByText("Answer 3.")
      .waitFor()
      .then(() => centreOf(retry)),
  );
  await retry.focus();
  await holdKey(page, "Enter");
  await page.getByText("Answer 4.").waitFor();
  await expectAttribute(await say(page, "last"), "data-status", "done");
  expect(model.requests).toHaveLength(5);
});

test("a double click on Deny only asks for the reason, and zooming takes every click", async () => {
  const { page } = await openApp({ script: twoWrites, files });
  await say(page, "/code both");
  await doubleClick(page.getByRole("button", { name: "Deny…" }).first());
  await page.keyboard.type("Not yet");
  expect(await page.getByRole("textbox", { name: "Reason" }).inputValue()).toBe("Not yet");

  const zoom = page.getByRole("button", { name: "Zoom out" });
  await zoom.evaluate((button) => button.addEventListener("click", () => button.classList.toggle("odd")));
  await doubleClick(zoom);
  await clickOn(zoom);
  expect(await zoom.getAttribute("class")).toContain("odd");
});
