import type { SkillInfo } from "../api/types.gen";

/** A skill for a unit test. */
export function skillNamed(id: string, rest: Partial<SkillInfo> = {}): SkillInfo {
  return {
    id,
    name: id,
    description: "",
    path: `/skills/${id}.yaml`,
    root: "/skills",
    hash: id,
    status: "ready",
    declared_tools: null,
    tools: null,
    missing_tools: [],
    triggers: [],
    tags: [],
    version: null,
    argument_hint: null,
    ambient: false,
    fallback: false,
    auto: true,
    ...rest,
  };
}
