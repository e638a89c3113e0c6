// Finds what skills have in common, from their tags, folders and names.

import type { SkillInfo } from "../api/types.gen";

const FILLER = new Set(
  "the and for with from into your you use using when this that skill skills agent agents best practices expert helper pro new".split(
    " ",
  ),
);

const withoutFiller = (terms: string[]): string[] =>
  terms.map((term) => term.toLowerCase()).filter((term) => !FILLER.has(term));
const words = (text: string): string[] => withoutFiller(text.match(/\p{L}[\p{L}\p{M}\p{N}]{2,}/gu) ?? []);

function folders({ path, root }: SkillInfo): string[] {
  const inRoot = path.slice(root.length + 1).split(/[\\/]/);
  return withoutFiller(inRoot.slice(0, inRoot.at(-1)?.toLowerCase() === "skill.md" ? -2 : -1));
}

/** What a skill could be grouped by, from the most deliberate to the least. */
const TERMS: ((skill: SkillInfo) => string[])[] = [
  ({ tags }) => withoutFiller(tags),
  folders,
  ({ name }) => words(name),
];

export function termsOf(skill: SkillInfo): string[] {
  return TERMS.flatMap((terms) => terms(skill));
}

/** Gives each skill the commonest of its terms. */
function groupByCommonestTerm(
  skills: readonly SkillInfo[],
  terms: (skill: SkillInfo) => string[],
  most: number,
): Map<string, SkillInfo[]> {
  const uses = new Map<string, number>();
  for (const skill of skills) for (const term of terms(skill)) uses.set(term, (uses.get(term) ?? 0) + 1);
  const usesOf = (term: string): number => uses.get(term) ?? 0;
  const topics = new Map<string, SkillInfo[]>();
  for (const skill of skills) {
    const [topic] = terms(skill)
      .filter((term) => usesOf(term) <= most)
      .sort((a, b) => usesOf(b) - usesOf(a));
    if (topic !== undefined && !topics.get(topic)?.push(skill)) topics.set(topic, [skill]);
  }
  return topics;
}

/** Skills by topic, the largest topic first. Those with none come last, under the empty name. */
export function byTopic(skills: readonly SkillInfo[]): [string, SkillInfo[]][] {
  // A term that few skills share makes no cluster, and one that most share tells none of them apart.
  const least = Math.min(Math.max(skills.length / 100, 3), 12);
  const most = Math.max(skills.length / 2, 16);
  const topics = new Map<string, SkillInfo[]>();
  const rest = new Set(skills);
  for (const terms of TERMS) {
    for (const [topic, members] of groupByCommonestTerm([...rest], terms, most)) {
      if (members.length < least && !topics.has(topic)) continue;
      topics.set(topic, [...(topics.get(topic) ?? []), ...members]);
      for (const skill of members) rest.delete(skill);
    }
  }
  for (const skill of rest) {
    const topic = words(skill.description.slice(0, 120)).find((word) => topics.has(word));
    if (topic !== undefined && topics.get(topic)?.push(skill)) rest.delete(skill);
  }
  return [...[...topics].sort(([, a], [, b]) => b.length - a.length), ["", [...rest]]];
}
