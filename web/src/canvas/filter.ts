import type { ToolInfo } from "../api/types.gen";
import { usableTools } from "../skills/describe";
import type { Card } from "./board";

/** An empty value picks everything. */
export type Filter = { text: string; root: string; tag: string; tool: string; state: string };

export const NO_FILTER: Filter = { text: "", root: "", tag: "", tool: "", state: "" };

/** The keys of the cards that pass, or null when nothing is asked. */
export function filterCards(
  cards: Iterable<Card>,
  filter: Filter,
  tools: readonly ToolInfo[],
): Set<string> | null {
  if (Object.values(filter).every((value) => value.trim() === "")) return null;
  const words = filter.text.toLowerCase().split(/\s+/);
  const group = tools.filter((tool) => tool.group === filter.tool);
  const passes = ({ skill, path, error }: Card): boolean => {
    const text = (
      skill ? [skill.id, skill.name, skill.description, ...skill.tags, ...skill.triggers].join(" ") : path
    ).toLowerCase();
    return (
      words.every((word) => text.includes(word)) &&
      (!filter.root || skill?.root === filter.root) &&
      (!filter.tag || Boolean(skill?.tags.includes(filter.tag))) &&
      (!filter.tool || (skill !== undefined && usableTools(skill, group).length > 0)) &&
      (!filter.state || filter.state === (error ? "broken" : skill?.status))
    );
  };
  return new Set([...cards].filter(passes).map(({ key }) => key));
}
