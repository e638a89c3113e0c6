import type { Draft, FileContent } from "../api/types.gen";

/** Edited text by path, with the hash of the version that it began from. It outlasts the editor. */
export const drafts = new Map<string, FileContent>();

/** Text to run in place of the file at `path`, whose name tells the syntax. */
export function draftOf(path: string, content: string): Draft {
  return { file: path.split(/[\\/]/).at(-1) ?? "", content };
}
