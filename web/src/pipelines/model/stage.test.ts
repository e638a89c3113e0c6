import { expect, test } from "vitest";
import { labelProblem } from "./stage";

test("a label is refused just when the server would refuse it", () => {
  const isTaken = (label: string): boolean => labelProblem(label, new Set(["bug"])) !== null;
  expect(["rejected", "approved"].filter(isTaken)).toEqual([]);
  expect(["error", "Otherwise", "BUG"].every(isTaken)).toBe(true);
});
