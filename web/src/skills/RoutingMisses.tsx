import type { ReactNode } from "react";
import type { RoutingMiss } from "../api/types.gen";
import { Notice } from "../ui/basics";

function verdict({ counter_example, winner, rank }: RoutingMiss): string {
  if (counter_example) return "It reaches this skill, and should not.";
  const instead = winner === null ? "It reaches no skill" : `It goes to ${winner}`;
  return rank === null ? `${instead}.` : `${instead}. This skill comes in place ${rank}.`;
}

export function RoutingMisses({ misses }: { misses: readonly RoutingMiss[] }): ReactNode {
  return misses.map((miss, index) => (
    // biome-ignore lint/suspicious/noArrayIndexKey: the list is always replaced whole
    <Notice key={index} tone="warn">
      <p>“{miss.message}”</p>
      <p className="muted">{verdict(miss)}</p>
    </Notice>
  ));
}
