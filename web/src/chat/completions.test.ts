import { expect, test } from "vitest";
import { skillNamed } from "../skills/fixture";
import { completions, pickerFilter } from "./completions";

const skills = [
  skillNamed("wbs-planner"),
  skillNamed("planner", { triggers: ["/plan *"] }),
  skillNamed("shipper", { triggers: ["command:ship"] }),
  skillNamed("translator", { triggers: ["/translate {text} to {language}"] }),
  skillNamed("help", { description: "A skill" }),
  skillNamed("plants", { status: "disabled" }),
];
const catalog = {
  skills: new Map(skills.map((skill) => [skill.id, skill])),
  commands: [{ name: "help", description: "Built in", path: null }],
  pipelines: new Map(),
};

test.each([
  ["/pla", ["/plan", "/wbs-planner"]],
  ["!PLA", ["/plan", "/wbs-planner"]],
  ["/sh", ["/ship"]],
  ["/translator", ["/translate"]],
  ["/skill plan", ["/skill planner", "/skill wbs-planner"]],
  ["/plan a trip", []],
  ["plan", []],
  ["/etc/hosts", []],
])("%s completes to %j", (draft, labels) => {
  expect(completions(draft, catalog).map(({ label }) => label)).toEqual(labels);
});

test("a command beats a skill of the same name", () => {
  expect(completions("/help", catalog)).toMatchObject([
    { label: "/help", detail: "Built in" },
    { label: "/skill help", detail: "A skill" },
  ]);
});

test("only /skills opens the picker", () => {
  expect(["/skills", "!Skills  pdf ", "/skillset", "/skill list"].map(pickerFilter)).toEqual([
    "",
    "pdf",
    undefined,
    undefined,
  ]);
});
