import { expect, test } from "vitest";
import type { ToolInfo } from "../../api/types.gen";
import { type Option, offersOf, search } from "./offers";

const option = (group: string, title: string, detail = ""): Option => ({
  key: title,
  group,
  kind: "skill",
  title,
  detail,
});

test("a search puts matching titles before matching descriptions, across groups", () => {
  const options = [
    option("Skills", "coder", "Follows a plan"),
    option("Skills", "poet"),
    option("Tools", "Planner"),
  ];
  expect(search(options, " PLAN ").map((found) => found.options.map(({ title }) => title))).toEqual([
    ["Planner"],
    ["coder"],
  ]);
});

test("ten thousand skills give a short list that says how many are left", () => {
  const [found] = search(
    Array.from({ length: 10_000 }, (_, i) => option("Skills", `skill-${i}`)),
    "",
  );
  expect([found?.options.length, found?.more]).toEqual([30, 9970]);
});

test("a tool stage starts with its input in the tool's last required text", () => {
  const text = { type: "string" };
  const parameters = { properties: { content: text, mode: text, path: text }, required: ["path", "content"] };
  const tool: ToolInfo = {
    name: "mcp__notes__write",
    description: "",
    group: "mcp:notes",
    effects: true,
    unavailable: null,
    parameters,
  };
  expect(
    offersOf({ skills: new Map(), pipelines: new Map(), tools: [tool] }, "self").at(-1)?.blueprint,
  ).toEqual({ id: "write", tool: tool.name, args: { content: "{{input}}" } });
});
