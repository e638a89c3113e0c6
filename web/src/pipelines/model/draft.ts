// A pipeline being edited, and how it stands to its file.

import type { PipelineFile } from "../../api/types.gen";
import { isPipelineFile } from "./clipboard";
import { begin, type History, record } from "./history";
import { isRecord, same } from "./values";

/** One state of the file. When it is `stale` the file is broken, and `file` is its last valid content. */
export interface Version {
  hash: string;
  stale: boolean;
  file: PipelineFile;
}

export interface Draft {
  history: History<PipelineFile>;
  /** The version that the edits build on. Null for a pipeline that was never saved. */
  base: Version | null;
  /** The newest version that is known. Null when there is no file. */
  disk: Version | null;
}

export const EMPTY: PipelineFile = { stages: [] };

export function openDraft(disk: Version | null, file: PipelineFile = disk?.file ?? EMPTY): Draft {
  return { history: begin(file), base: disk, disk };
}

export function isDirty({ history, base }: Draft): boolean {
  return base === null || !same(history.present, base.file);
}

/** The file changed or went away under unsaved edits. Saving waits for the person to choose. */
export function inConflict({ base, disk }: Draft): boolean {
  return base?.hash !== disk?.hash;
}

export function edited(draft: Draft, file: PipelineFile, group?: string): Draft {
  return same(file, draft.history.present)
    ? draft
    : { ...draft, history: record(draft.history, file, group) };
}

/** Goes on from the file as it is now, with this content on the canvas. What was there before can be undone to. */
export function rebased(draft: Draft, file: PipelineFile): Draft {
  return { ...edited(draft, file), base: draft.disk };
}

/** Takes in the file's new state. `sent` is the content of a save that is under way. */
export function synced(before: Draft, disk: Version | null, sent?: PipelineFile): Draft {
  const draft = { ...before, disk };
  if (!disk) return draft;
  if (disk.hash === draft.base?.hash) return { ...draft, base: disk };
  if (!isDirty(draft)) return rebased(draft, disk.file);
  // Nothing can be lost when the file now says what the canvas does, or when only its comments changed.
  const harmless =
    !disk.stale && [draft.history.present, draft.base?.file, sent].some((file) => same(file, disk.file));
  return harmless ? { ...draft, base: disk } : draft;
}

/** What has to outlive the page: the unsaved content, and the version that it builds on. */
export function snapshot({ history, base }: Draft): object {
  return { file: history.present, base: base && { hash: base.hash, stale: base.stale, file: base.file } };
}

function isVersion(value: unknown): value is Version {
  return isRecord(value) && typeof value.hash === "string" && isPipelineFile(value.file);
}

export function restore(stored: unknown): Draft | null {
  const { file, base } = isRecord(stored) ? stored : {};
  return isPipelineFile(file) && (base === null || isVersion(base)) ? openDraft(base, file) : null;
}
