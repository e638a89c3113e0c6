import type { LucideIcon } from "lucide-react";

/** One row of a list to pick from. */
export type Choice = {
  id: string;
  label: string;
  hint?: string;
  detail?: string;
  icon?: LucideIcon;
  keywords?: string;
};

const MAX_SHOWN = 50;

/** The best matches first: the label itself, labels that start with the query, labels that hold it, the rest. */
export function search<Item extends Choice>(items: readonly Item[], query: string): Item[] {
  const wanted = query.trim().toLowerCase();
  const words = wanted.split(/\s+/);
  const tiers: Item[][] = [[], [], [], []];
  for (const item of items) {
    const label = item.label.toLowerCase();
    const all = (): string =>
      `${label} ${item.hint ?? ""} ${item.keywords ?? ""} ${item.detail ?? ""}`.toLowerCase();
    if (label.includes(wanted)) tiers[label === wanted ? 0 : label.startsWith(wanted) ? 1 : 2]?.push(item);
    else if (words.every((word) => all().includes(word))) tiers[3]?.push(item);
  }
  return tiers.flat().slice(0, MAX_SHOWN);
}
