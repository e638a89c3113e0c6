// A pipeline being edited, and how it differs from its file.

import type { PipelineFile, PipelineSave, Stage, StageOrigin } from "../../api/types.gen";
import { isPipelineFile } from "./clipboard";
import { begin, type History, record } from "./history";
import { identityOf, withIdentities, withKnownIdentities } from "./identity";
import { merge } from "./merge";
import type { Unparsed } from "./unparsed";
import { type Change, isRecord, same } from "./values";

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
  /** Where each stage was last written, by its identity. The server takes its comments from there. */
  origins: Readonly<Record<string, StageOrigin>>;
  unparsed: Unparsed[];
  /** The settings of the choices that a stage was switched away from, for when it is switched back. */
  aside: Readonly<Record<string, Change<Stage>>>;
}

export const EMPTY: PipelineFile = { stages: [] };

const BLANK = { base: null, disk: null, origins: {}, unparsed: [], aside: {} };

export function openDraft(disk: Version | null, file: PipelineFile = disk?.file ?? EMPTY): Draft {
  const blank: Draft = { ...BLANK, history: begin(withIdentities(file)) };
  const draft = disk ? withNewestVersion(blank, disk, [blank.history.present]) : blank;
  return { ...draft, base: draft.disk };
}

/** A new pipeline with this content, whose stages bring their comments along. */
export function copyOf({ origins, unparsed }: Draft, file: PipelineFile): Draft {
  return { ...openDraft(null, file), origins, unparsed };
}

/** Records the newest version of the file. Its stages get the identities that their ids have in the `known` files. */
function withNewestVersion(
  draft: Draft,
  { hash, stale, file }: Version,
  known: (PipelineFile | undefined)[],
): Draft {
  const disk = { hash, stale, file: withKnownIdentities(file, known) };
  const written = Object.fromEntries(
    disk.file.stages.map((stage) => [identityOf(stage), { hash, id: stage.id }]),
  );
  // A broken text may have lost a stage that the version before it still has.
  return {
    ...draft,
    disk,
    origins: stale ? { ...written, ...draft.origins } : { ...draft.origins, ...written },
  };
}

export function isDirty({ history, base }: Draft): boolean {
  return base === null || !same(history.present, base.file);
}

/** Whether it holds anything that the file does not. */
export function isUnsaved(draft: Draft): boolean {
  return isDirty(draft) || draft.unparsed.length > 0;
}

/** The file changed or went away under unsaved edits. Saving waits for the person to choose. */
export function inConflict({ base, disk }: Draft): boolean {
  return base?.hash !== disk?.hash;
}

export function edited(draft: Draft, file: PipelineFile, group?: string): Draft {
  return same(file, draft.history.present)
    ? draft
    : { ...draft, history: record(draft.history, withIdentities(file), group) };
}

/** Goes on from the file as it is now, with this content on the canvas. What was there before can be undone to. */
export function rebased(draft: Draft, file: PipelineFile): Draft {
  return { ...edited(draft, file), base: draft.disk };
}

/** Drops all edits, and shows the file as it is now. */
export function discarded(draft: Draft): Draft {
  return { ...rebased(draft, draft.disk?.file ?? EMPTY), unparsed: [] };
}

/** The file's changes and the canvas's together, or null where they collide. */
export function withBoth(draft: Draft): Draft | null {
  const both = draft.disk && merge(draft.base?.file ?? EMPTY, draft.history.present, draft.disk.file);
  return both && rebased(draft, both);
}

/** Takes in the file's new state. `sent` is the content of a save that is under way. */
export function synced(before: Draft, version: Version | null, sent?: PipelineFile): Draft {
  if (!version) return { ...before, disk: null };
  const { present } = before.history;
  const isNew = version.hash !== before.disk?.hash;
  const alike = [sent, present].filter((file) => isNew && same(file?.stages, version.file.stages));
  const draft = withNewestVersion(before, version, [...alike, before.disk?.file, before.base?.file, present]);
  const { disk } = draft;
  if (version.hash === draft.base?.hash) return { ...draft, base: disk };
  if (!isDirty(draft)) return rebased(draft, disk?.file ?? EMPTY);
  // Nothing can be lost when the file now says what the canvas does, or when only its comments changed.
  const harmless =
    !version.stale && [present, draft.base?.file, sent].some((file) => same(file, version.file));
  return harmless ? { ...draft, base: disk } : draft;
}

function originsOf({ history, origins }: Draft, key: (stage: Stage) => string): Record<string, StageOrigin> {
  return Object.fromEntries(
    history.present.stages.flatMap((stage) => {
      const origin = origins[identityOf(stage)];
      return origin ? [[key(stage), origin]] : [];
    }),
  );
}

export function saveRequest(draft: Draft): PipelineSave {
  return { file: draft.history.present, base: draft.disk?.hash, origins: originsOf(draft, ({ id }) => id) };
}

/** Takes in the answer to a save of `sent`. Edits that were made in the meantime stay on the canvas. */
export function saved(before: Draft, sent: PipelineFile, version: Version): Draft {
  const draft = withNewestVersion(before, version, [sent]);
  const { present } = draft.history;
  return rebased(draft, present === sent ? (draft.disk?.file ?? sent) : present);
}

/** What has to outlive the page, as JSON. */
export interface Snapshot extends Pick<Draft, "base" | "origins" | "unparsed" | "aside"> {
  file: PipelineFile;
  identities: { file: string[]; base?: string[] };
}

export function snapshot(draft: Draft): Snapshot {
  const { history, base, unparsed, aside } = draft;
  const identities = {
    file: history.present.stages.map(identityOf),
    base: base?.file.stages.map(identityOf),
  };
  return { file: history.present, base, identities, origins: originsOf(draft, identityOf), unparsed, aside };
}

function isVersion(value: unknown): value is Version {
  return isRecord(value) && typeof value.hash === "string" && isPipelineFile(value.file);
}

export function restore(stored: unknown): Draft | null {
  if (!isRecord(stored)) return null;
  const { file, base, identities, origins, unparsed = [], aside = {} } = stored as Partial<Snapshot>;
  if (!isPipelineFile(file) || !(base === null || isVersion(base))) return null;
  const version = base && { ...base, file: withIdentities(base.file, identities?.base) };
  const present = identities
    ? withIdentities(file, identities.file)
    : withKnownIdentities(file, [version?.file]);
  const draft = openDraft(version);
  return { ...draft, history: begin(present), origins: { ...draft.origins, ...origins }, unparsed, aside };
}
