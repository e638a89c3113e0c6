// Which file is open in the preview.

import { create } from "zustand";
import type { FileInfo } from "../api/types.gen";
import type { FindFile } from "./names";

/** `findFile` is for the files that the previewed one names in its turn. */
export const usePreviewed = create<{ file: FileInfo; findFile: FindFile } | null>(() => null);

export function openPreview(file: FileInfo, findFile: FindFile): void {
  usePreviewed.setState({ file, findFile }, true);
}

export function closePreview(): void {
  usePreviewed.setState(null, true);
}
