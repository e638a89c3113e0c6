// Finds what skills have in common, from their tags, folders and names.

import type { SkillInfo } from "../api/types.gen";

const SMALLEST_TOPIC = 3;
const FILLER = new Set(
  "the and for with from into your you use using when this that skill skills agent agents best practices expert helper pro new".split(
    " ",
  ),
);

function words(text: string): string[] {
  return (text.toLowerCase().match(/\p{L}[\p{L}\p{N}]{1,}/gu) ?? []).filter((word) => !FILLER.has(word));
}

/** What a skill could be grouped by, from the most deliberate kind of term to the least. */
export function termsOf({ tags, path, root, name }: SkillInfo): string[][] {
  const inRoot = path.slice(root.length + 1).split(/[\\/]/);
  const folders = inRoot.slice(0, inRoot.at(-1)?.toLowerCase() === "skill.md" ? -2 : -1);
  const terms = [tags, folders].map((list) => list.map((term) => term.toLowerCase()));
  return [
    ...terms.map((list) => list.filter((term) => !FILLER.has(term))),
    words(name).filter((word) => word.length > 2),
  ];
}

/** Skills by topic, the largest topic first. Those with none come last, under the empty name. */
export function byTopic(skills: readonly SkillInfo[]): [string, SkillInfo[]][] {
  const terms = skills.map(termsOf);
  const uses = new Map<string, number>();
  for (const term of terms.flatMap((kinds) => [...new Set(kinds.flat())]))
    uses.set(term, (uses.get(term) ?? 0) + 1);
  const usesOf = (term: string): number => uses.get(term) ?? 0;
  // A term that most skills share tells none of them apart.
  const telling = (term: string): boolean =>
    usesOf(term) >= SMALLEST_TOPIC && usesOf(term) <= Math.max(skills.length / 2, 16);

  const topics = new Map<string, SkillInfo[]>();
  const loners: SkillInfo[] = [];
  skills.forEach((skill, index) => {
    const choices = terms[index]?.map((kind) => kind.filter(telling)).find((kind) => kind.length > 0);
    const topic = choices?.reduce((best, term) => (usesOf(term) > usesOf(best) ? term : best));
    if (topic === undefined) loners.push(skill);
    else if (!topics.get(topic)?.push(skill)) topics.set(topic, [skill]);
  });

  const rest = loners.filter((skill) => {
    const topic = words(skill.description.slice(0, 120)).find((word) => topics.has(word));
    return topic === undefined || !topics.get(topic)?.push(skill);
  });
  return [...[...topics].sort(([, a], [, b]) => b.length - a.length), ["", rest]];
}
