import { expect, test } from "vitest";
import type { ToolInfo } from "../../api/types.gen";
import { groupOffers, type Offer, offersOf } from "./offers";

const offer = (group: string, label: string, detail = ""): Offer => ({
  id: label,
  group,
  label,
  detail,
  blueprint: { id: label },
});

test("a search puts the group with the best match first", () => {
  const offers = [
    offer("Skills", "coder", "Follows a plan"),
    offer("Skills", "poet"),
    offer("Tools", "Planner"),
  ];
  expect(groupOffers(offers, " PLAN ").map((shelf) => shelf.offers.map(({ label }) => label))).toEqual([
    ["Planner"],
    ["coder"],
  ]);
});

test("ten thousand skills leave the other groups in reach", () => {
  const skills = Array.from({ length: 10_000 }, (_, i) => offer("Skills", `skill-${i}`));
  expect(
    groupOffers([...skills, offer("Flow", "Join")], "").map(({ offers, more }) => [offers.length, more]),
  ).toEqual([
    [20, 9980],
    [1, 0],
  ]);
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
