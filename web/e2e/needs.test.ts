import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { button, expectText, node, openApp, storageOf, visit } from "./harness";
import { behindProxy } from "./proxy";

const TIDES = `---
name: tides
description: Tells the tides
metadata: { openclaw: { requires: { bins: [sh, tide-gauge], env: [TIDE_KEY] } } }
---
Look it up.
`;

/** A folder whose `bin/npm` fetches from a host, and then leaves the package `moon` where the real one would. */
function scriptedNpm(): string {
  const top = mkdtempSync(join(tmpdir(), "npm-"));
  onTestFinished(() => rmSync(top, { recursive: true }));
  const script = `#!/bin/sh -e
curl -sS http://packages.example.test/
cd "$SKILLWIRE_ENVIRONMENT"
mkdir -p lib/node_modules/moon
echo '{"name": "moon"}' > lib/node_modules/moon/package.json
`;
  mkdirSync(join(top, "bin"));
  writeFileSync(join(top, "bin/npm"), script, { mode: 0o755 });
  return top;
}

test("a skill shows what it needs, is set up and given a key, and its environment can be deleted", async () => {
  const npm = scriptedNpm();
  const { page, server } = await openApp({
    config: `sandbox: { read: ["${npm}"] }`,
    variables: { ...(await behindProxy()), PATH: [join(npm, "bin"), process.env.PATH].join(delimiter) },
    files: {
      "skills/tides/SKILL.md": TIDES,
      "skills/tides/package.json": '{"dependencies": {"moon": "1"}}',
    },
  });
  await visit(page, "/skills/tides");
  const panel = page.getByRole("region", { name: "tides", exact: true });
  const card = node(page, "skill:tides");
  await expectText(panel.getByRole("list", { name: "Needs" }), /tide-gauge\s+Program.*Install it/);
  await expectText(card, "Needs tide-gauge, moon, TIDE_KEY");

  await button(panel, "Give TIDE_KEY").click();
  await panel.getByLabel("Value").fill("the secret of the tides");
  expect(await storageOf(page)).not.toContain("secret of");
  await page.keyboard.press("Enter");
  await button(panel, "Give a key").waitFor();
  await expectText(card, /Needs tide-gauge, moon$/m);
  expect(server.read("config.yaml")).toContain("the secret of the tides");

  await button(panel, "Set up").click();
  const run = panel.getByRole("region", { name: "Setting up" });
  await expectText(run, "Let this command reach packages.example.test");
  await button(panel, "Approve").click();
  await expectText(run, "Installed the packages of tides.");
  await expectText(card, /Needs tide-gauge$/m);

  await button(panel, "Remove TIDE_KEY").click();
  await button(page.getByRole("dialog"), "Remove").click();
  await expectText(card, "Needs tide-gauge, TIDE_KEY");
  expect(server.read("config.yaml")).not.toContain("secret of");

  await visit(page, "/settings/sandbox");
  const environments = page.getByRole("list", { name: "Environments" });
  await environments.getByText("1 package").click();
  await expectText(environments, /tides[\s\S]+moon/);
  await button(environments, "Delete the environment of tides").click();
  await button(page, "Delete").click();
  await page.getByText("There is none yet.").waitFor();
});
