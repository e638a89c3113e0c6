// Text in the inspector that is not a value yet. It belongs to the draft, which cannot be saved while it has some.

import type { PipelineFile, Stage } from "../../api/types.gen";
import { identityOf } from "./identity";
import { same } from "./values";

/** The keys that lead from a stage to one of its settings, such as `["loop", "max"]`. */
export type Path = (string | number)[];

export interface Unparsed {
  /** The stage's identity. */
  stage: string;
  path: Path;
  label: string;
  text: string;
  error: string;
  /** The value that the text is to replace. */
  replaces: unknown;
}

export function valueAt(stage: Stage, path: Path): unknown {
  return path.reduce<unknown>((value, key) => (value as Record<string, unknown> | undefined)?.[key], stage);
}

export function stageOfUnparsed(file: PipelineFile, unparsed: Unparsed): Stage | undefined {
  return file.stages.find((stage) => identityOf(stage) === unparsed.stage);
}

/** The text goes with its setting: when that is removed, or changed by other means such as an undo. */
export function stillApplies(file: PipelineFile, unparsed: Unparsed): boolean {
  const stage = stageOfUnparsed(file, unparsed);
  if (!stage || valueAt(stage, unparsed.path.slice(0, -1)) === undefined) return false;
  return same(valueAt(stage, unparsed.path), unparsed.replaces);
}
