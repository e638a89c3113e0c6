// Finds the file that a link, an image or a piece of code in a reply names.

import type { FileInfo } from "../api/types.gen";
import type { RunView } from "../state/run";

export type FindFile = (reference: string) => FileInfo | undefined;
export type RunFiles = Pick<RunView, "changes" | "attachments" | "results">;

/** How models mark a path as local. */
const LOCAL_SCHEME = /^(?:sandbox|attachment|file):(?:\/\/(?=\/))?/i;
const REMOTE = /^(?:[a-z][a-z\d+.-]*:\/\/|\/\/|mailto:|data:)/i;

/** The paths that a reference may mean. A name can itself hold `%` or `#`, so it is first taken as it stands. */
function pathsIn(reference: string, workspace: string): string[] {
  const written = reference.trim().replace(LOCAL_SCHEME, "");
  if (REMOTE.test(written)) return [];
  const paths = [written];
  try {
    paths.push(decodeURIComponent(written.replace(/[?#].*/, "")));
  } catch {
    // A stray percent sign is part of the name.
  }
  const inside = (path: string): string =>
    path.startsWith(`${workspace}/`) ? path.slice(workspace.length + 1) : path;
  return paths.map((path) => inside(path).replace(/^(\.\/)+/, ""));
}

/** Null where the run has no one file to give, though it knows the name: it deleted the file, or has several. */
function findIn({ changes, attachments, results }: RunFiles, path: string): FileInfo | null | undefined {
  const exact = changes.get(path);
  if (exact) return exact.file ?? null;
  // Models leave out a file's folders, or put made-up ones such as /mnt/data before them.
  const fits = (known: string): boolean =>
    known === path || known.endsWith(`/${path}`) || (path.startsWith("/") && path.endsWith(`/${known}`));
  const written = [...changes.values()].flatMap((change) => (fits(change.path) && change.file) || []);
  const found = written.length > 0 ? written : attachments.filter(({ name }) => fits(name));
  if (found.length > 1) return null;
  // A tool's result knows only its name, wherever the file lies.
  return found[0] ?? results.findLast(({ name }) => `/${path}`.endsWith(`/${name}`));
}

/** `runs` has the reply's own run first, and then the earlier ones from the newest on. */
export function fileFinder(runs: readonly RunFiles[], workspace: string): FindFile {
  return (reference) => {
    const paths = pathsIn(reference, workspace);
    for (const run of runs) {
      for (const path of paths) {
        const file = findIn(run, path);
        if (file !== undefined) return file ?? undefined;
      }
    }
    return undefined;
  };
}
