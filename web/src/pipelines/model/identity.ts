// Tells which stage is which through renames, undo and new versions of the file.
//
// The identity is kept under a symbol. So a changed copy of a stage has it, and JSON does not: it reaches no file,
// and a pasted stage is a new one.

import type { PipelineFile, Stage } from "../../api/types.gen";

const IDENTITY = Symbol("identity");

type Identified = Stage & { [IDENTITY]?: string };

const newIdentity = (): string => `~${Math.random().toString(36).slice(2)}`;

export function identityOf(stage: Identified): string {
  return stage[IDENTITY] ?? stage.id;
}

/** Gives the stages these identities, in order. A stage that is left out keeps its own, or gets a new one. */
export function withIdentities(file: PipelineFile, identities: (string | undefined)[] = []): PipelineFile {
  const stages = file.stages.map((stage: Identified, index): Identified => {
    const identity = identities[index] ?? stage[IDENTITY] ?? newIdentity();
    return identity === stage[IDENTITY] ? stage : { ...stage, [IDENTITY]: identity };
  });
  return stages.every((stage, index) => stage === file.stages[index]) ? file : { ...file, stages };
}

/** Gives each stage of a loaded file the identity that its id has in the first known file with that id. */
export function withKnownIdentities(file: PipelineFile, known: (PipelineFile | undefined)[]): PipelineFile {
  const identities = new Map(file.stages.map(({ id }): [string, string | undefined] => [id, undefined]));
  const taken = new Set<string>();
  for (const stage of known.flatMap((other) => other?.stages ?? [])) {
    const isUnmatched = identities.has(stage.id) && identities.get(stage.id) === undefined;
    if (!isUnmatched || taken.has(identityOf(stage))) continue;
    identities.set(stage.id, identityOf(stage));
    taken.add(identityOf(stage));
  }
  return withIdentities(file, [...identities.values()]);
}

/** The new id of each stage that has another one in `after`, by its id in `before`. */
export function renamesBetween(before: PipelineFile, after: PipelineFile): Map<string, string> {
  const ids = new Map(after.stages.map((stage) => [identityOf(stage), stage.id]));
  const pairs = before.stages.map((stage): [string, string] => [
    stage.id,
    ids.get(identityOf(stage)) ?? stage.id,
  ]);
  return new Map(pairs.filter(([old, now]) => old !== now));
}
