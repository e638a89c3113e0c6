import type { State } from "../state/reducer";

/** Notes, such as that of a shadowed file, are listed but not counted. */
export function countProblems({
  diagnostics,
  tests,
  channels,
}: Pick<State, "diagnostics" | "tests" | "channels">): { errors: number; total: number } {
  const found = [...diagnostics.values()].flat();
  const errors = found.filter(({ severity }) => severity === "error").length;
  const warnings = found.filter(({ severity }) => severity === "warning").length;
  const failing = [...tests.values()].filter(({ misses }) => misses.length > 0).length;
  return { errors, total: errors + warnings + failing + channels.filter(({ problem }) => problem).length };
}
