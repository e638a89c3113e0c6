// A run's changes to files, as they are listed.

import type { ChangeKind, FileChange, UndoableChange } from "../api/types.gen";
import { count } from "../ui/format";

export const KIND_NAMES: Record<ChangeKind, string> = {
  made: "New",
  changed: "Changed",
  deleted: "Deleted",
  unchanged: "Unchanged",
};

const BY_NAME = new Intl.Collator(undefined, { numeric: true });

export const isFolder = ({ path }: FileChange): boolean => path.endsWith("/");

export function canUndo({ undone, obstacle }: UndoableChange): boolean {
  return !undone && obstacle === undefined;
}

/** Results first, and what lies deep or hidden last, as packages and caches do. A folder shows only if it is empty. */
export function listed<Change extends FileChange>(changes: Iterable<Change>): Change[] {
  const all = [...changes].filter(({ kind }) => kind !== "unchanged");
  const parents = new Set(all.map(({ path }) => path.replace(/[^/]+\/?$/, "")));
  const rank = ({ path, file }: FileChange): number =>
    path.split("/").length + (/(^|\/)(\.|__)/.test(path) ? 100 : 0) + (file ? 0 : 0.5);
  return all
    .filter(({ path }) => !parents.has(path))
    .map((change) => ({ change, rank: rank(change) }))
    .sort((a, b) => a.rank - b.rank || BY_NAME.compare(a.change.path, b.change.path))
    .map(({ change }) => change);
}

/** Such as "2 files and 1 folder". */
export function counted(changes: readonly FileChange[]): string {
  const folders = changes.filter(isFolder).length;
  const files = changes.length - folders;
  return [files && count(files, "file"), folders && count(folders, "folder")].filter(Boolean).join(" and ");
}
