import { expect, test } from "vitest";
import { skillNamed } from "../skills/fixture";
import { commandFor, withoutCommand } from "./commands";

const skills = [
  skillNamed("planner", { triggers: ["/plan *"] }),
  skillNamed("roadmap", { triggers: ["!PLAN", "command:road"] }),
  skillNamed("plan"),
  skillNamed("shipper", { triggers: ["/ship"] }),
  skillNamed("old-shipper", { triggers: ["/ship"], status: "disabled" }),
  skillNamed("help"),
];
const catalog = {
  skills: new Map(skills.map((skill) => [skill.id, skill])),
  commands: [{ name: "help", description: "Built in", path: null }],
  pipelines: new Map(),
};

test("each skill gets a command that reaches no other", () => {
  expect(skills.map((skill) => commandFor(skill, catalog))).toEqual([
    "/planner",
    "/road",
    "/skill plan",
    "/ship",
    "/old-shipper",
    "/skill help",
  ]);
});

test.each([
  ["/plan a trip", "a trip"],
  ["/skill plan a trip", "a trip"],
  ["/", ""],
  ["/etc/hosts is odd", "/etc/hosts is odd"],
  ["!important: read this", "!important: read this"],
  ["a trip", "a trip"],
])("%j without its command is %j", (message, rest) => {
  expect(withoutCommand(message, catalog)).toBe(rest);
});
