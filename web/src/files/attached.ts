// The files of a message that is not sent yet. Each function takes the key of the draft that holds its text.
// A file that the server has is a draft too, so it outlasts a reload and shows in every tab.

import { create } from "zustand";
import { api, hasStatus, messageOf } from "../api/client";
import type { FileInfo, Run, RunRequest } from "../api/types.gen";
import { readDraft, useDraft, writeDraft } from "../state/drafts";
import { NO_FILES } from "../state/step";
import { errorText } from "../ui/errors";
import { randomId } from "../ui/format";

/** A file that the server does not have yet. */
export type Upload = {
  id: string;
  key: string;
  file: File;
  /** In bytes. */
  sent: number;
  failure?: { text: string; retriable: boolean };
  cancel: AbortController;
};

export const useUploads = create<readonly Upload[]>(() => []);
/** One file goes at a time. That keeps their order, and leaves the browser connections for the rest of the page. */
let queue: Promise<void> = Promise.resolve();

const filesKey = (key: string): string => `files.${key}`;
const uploadsOf = (key: string): Upload[] => useUploads.getState().filter((upload) => upload.key === key);

export function attachedTo(key: string): readonly FileInfo[] {
  return readDraft<FileInfo[]>(filesKey(key)) ?? NO_FILES;
}

export function useAttached(key: string): readonly FileInfo[] {
  return useDraft<FileInfo[]>(filesKey(key))[0] ?? NO_FILES;
}

/** Whether the message has files, counting those that are on their way or have failed. */
export function useHasFiles(key: string): boolean {
  const uploading = useUploads((uploads) => uploads.some((upload) => upload.key === key));
  return useAttached(key).length > 0 || uploading;
}

export function setAttached(key: string, files: readonly FileInfo[]): void {
  const distinct = [...new Map(files.map((file) => [file.id, file])).values()];
  writeDraft(filesKey(key), distinct.length > 0 ? distinct : undefined);
}

export function moveAttached(from: string, to: string): void {
  setAttached(to, [...attachedTo(from), ...attachedTo(to)]);
  setAttached(from, []);
  for (const { id } of uploadsOf(from)) change(id, { key: to });
}

export function dropAttached(key: string): void {
  setAttached(key, []);
  for (const upload of uploadsOf(key)) cancelUpload(upload);
}

export function sameFiles(a: readonly FileInfo[], b: readonly FileInfo[]): boolean {
  return a.length === b.length && a.every(({ id }, index) => id === b[index]?.id);
}

function change(id: string, changed: Partial<Upload>): void {
  useUploads.setState((all) => all.map((one) => (one.id === id ? { ...one, ...changed } : one)), true);
}

function forget(id: string): void {
  useUploads.setState((all) => all.filter((one) => one.id !== id), true);
}

/** A `refusal` says why the file is only listed, and not uploaded. */
export function attach(key: string, file: File, refusal?: string): void {
  const failure = refusal === undefined ? undefined : { text: refusal, retriable: false };
  const upload: Upload = { id: randomId(), key, file, sent: 0, failure, cancel: new AbortController() };
  useUploads.setState((all) => [...all, upload], true);
  if (!failure) startUpload(upload);
}

export function startUpload({ id, file, cancel }: Upload): void {
  change(id, { sent: 0, failure: undefined });
  queue = queue.then(async () => {
    try {
      const stored = await api.upload(file, (sent) => change(id, { sent }), cancel.signal);
      // Its draft may have moved meanwhile.
      const key = useUploads.getState().find((upload) => upload.id === id)?.key;
      if (key !== undefined) setAttached(key, [...attachedTo(key), stored]);
      forget(id);
    } catch (error) {
      change(id, { failure: { text: errorText(error), retriable: !hasStatus(error, 413) } });
    }
  });
}

export function cancelUpload({ id, cancel }: Upload): void {
  cancel.abort();
  forget(id);
}

/**
 * Waits for a message's uploads. It gives false if the person cancels one, who may not want to send the rest, and
 * throws if one has failed. The key is asked for anew, since a draft can move.
 */
export async function uploadsFinished(key: () => string): Promise<boolean> {
  for (let uploads = uploadsOf(key()); uploads.length > 0; uploads = uploadsOf(key())) {
    const failed = uploads.find(({ failure }) => failure);
    if (failed) throw new Error(`Nothing was sent, because “${failed.file.name}” is not attached.`);
    await nextChange();
    if (uploads.some(({ cancel }) => cancel.signal.aborted)) return false;
  }
  return true;
}

function nextChange(): Promise<void> {
  return new Promise((resolve) => {
    const stop = useUploads.subscribe(() => {
      stop();
      resolve();
    });
  });
}

/** The server knows a file that it has deleted only by its id, so that error gets the name here. */
export function startWithFiles(request: RunRequest, files: readonly FileInfo[]): Promise<Run> {
  return api.startRun({ ...request, files: files.map(({ id }) => id) }).catch((error: unknown) => {
    const gone = files.find(({ id }) => messageOf(error).includes(id));
    if (!gone || !hasStatus(error, 404)) throw error;
    throw new Error(`The server no longer has “${gone.name}”. Remove it, and attach it again.`);
  });
}

addEventListener("beforeunload", (event) => {
  if (useUploads.getState().some(({ failure }) => !failure)) event.preventDefault();
});
