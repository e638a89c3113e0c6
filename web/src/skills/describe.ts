// Words and icons for skills and tools, the same wherever they show.

import { Bot, FolderOpen, Globe, type LucideIcon, Plug, SquareTerminal } from "lucide-react";
import type { SkillInfo, SkillStatus, ToolInfo } from "../api/types.gen";
import type { Tone } from "../ui/kinds";

export const SKILL_STATES: Record<SkillStatus, { label: string; tone: Tone }> = {
  ready: { label: "Ready", tone: "ok" },
  stale: { label: "Stale", tone: "danger" },
  disabled: { label: "Disabled", tone: "neutral" },
  unavailable: { label: "Unavailable", tone: "warn" },
};

const GROUPS = new Map([
  ["filesystem", { label: "Files", icon: FolderOpen }],
  ["web", { label: "Web", icon: Globe }],
  ["code_execution", { label: "Code", icon: SquareTerminal }],
  ["agent", { label: "Agent", icon: Bot }],
]);

export function describeGroup(group: string): { label: string; icon: LucideIcon } {
  return GROUPS.get(group) ?? { label: group.replace(/^mcp:/, ""), icon: Plug };
}

/** The built-in groups, then the MCP servers in the order that the server gives. */
export function groupsOf(tools: readonly ToolInfo[]): string[] {
  const present = new Set(tools.map(({ group }) => group));
  return [...new Set([...GROUPS.keys(), ...present])].filter((group) => present.has(group));
}

/** The available tools that the skill gets in a chat. */
export function usableTools(skill: SkillInfo, tools: readonly ToolInfo[]): ToolInfo[] {
  return tools.filter((tool) => tool.unavailable === null && (skill.tools?.includes(tool.name) ?? true));
}

/** What to type to start something that has this trigger, such as `/plan` for `/plan *`. */
export function commandIn(trigger: string): string | undefined {
  return /^[/!][^*{]*[^*{\s]/.exec(trigger.replace(/^command:\s*\/?/, "/"))?.[0];
}

export function triggerOf(skill: SkillInfo): string {
  if (skill.fallback) return "fallback";
  return skill.ambient ? "always on" : (skill.triggers[0] ?? `/${skill.id}`);
}
