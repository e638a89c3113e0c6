// What uses a skill or a pipeline, and so would be left behind by renaming or deleting it.

import type { ReactNode } from "react";
import { Link } from "wouter";
import { path } from "../api/client";
import type { Dependent, DependentKind } from "../api/types.gen";
import { type Loaded, useResource } from "../state/cache";

/** `agent` is given only for a named agent's own skill. */
export type Subject = { kind: "skill" | "pipeline"; id: string; agent?: string };

const PAGES: Record<DependentKind, (name: string) => string | undefined> = {
  pipeline: (name) => path`/pipelines/${name}`,
  skill: (name) => path`/skills/${name}`,
  schedule: () => "/settings/schedules",
  webhook: () => "/settings/schedules",
  command: () => undefined,
  role: () => undefined,
};

export function useDependents({ kind, id, agent }: Subject): Loaded<Dependent[]> {
  return useResource("dependents", { kind, target: id, agent });
}

export const canRelink = (dependents: Dependent[] = []): boolean =>
  dependents.some(({ relinkable }) => relinkable);

export function DependentList({ dependents = [] }: { dependents?: Dependent[] }): ReactNode {
  if (dependents.length === 0) return null;
  return (
    <ul className="stack" aria-label="What uses it">
      {dependents.map(({ kind, name, relation, relinkable }) => {
        const href = PAGES[kind](name);
        return (
          <li key={`${kind} ${name}`} className="verbatim">
            The {kind} {href ? <Link href={href}>{name}</Link> : <strong>{name}</strong>} {relation}.
            {kind === "skill" && !relinkable && " Only an edit of its text can change that."}
          </li>
        );
      })}
    </ul>
  );
}
