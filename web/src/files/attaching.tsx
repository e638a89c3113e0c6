// The ways to attach a file: drop, paste and pick. `draft` is the key of the message's draft.

import { Paperclip } from "lucide-react";
import { type ClipboardEvent, type DOMAttributes, type ReactNode, Suspense, useRef, useState } from "react";
import { IconButton } from "../ui/Button";
import { onDemand } from "../ui/onDemand";
import { toast } from "../ui/toasts";
import { attach, useHasFiles } from "./attached";

const Tray = onDemand(() => import("./Tray"));
const FOLDER = "A folder cannot be attached. Attach the files in it, or a zip of it.";

const hasFiles = (transfer: DataTransfer | null): boolean => transfer?.types.includes("Files") ?? false;

function attachAll(draft: string, { items }: DataTransfer): void {
  for (const item of items) {
    const file = item.getAsFile();
    if (file) attach(draft, file, item.webkitGetAsEntry()?.isDirectory ? FOLDER : undefined);
  }
}

/** A browser would leave the page to show a file that is dropped beside the places that take one. */
export function catchStrayDrops(): void {
  addEventListener("dragover", (event) => {
    if (hasFiles(event.dataTransfer)) event.preventDefault();
  });
  addEventListener("drop", (event) => {
    if (event.defaultPrevented || !hasFiles(event.dataTransfer)) return;
    event.preventDefault();
    toast("To attach a file, drop it on the chat or on a pipeline's board.", "danger");
  });
}

/** Props that make an element take dropped files. It has `data-dropping` while some are held over it. */
export function useFileDrop(
  draft: string,
  onDropped: () => void,
): DOMAttributes<HTMLElement> & { "data-dropping": true | undefined } {
  // Each child that the pointer crosses is entered and left.
  const [entered, setEntered] = useState(0);
  return {
    "data-dropping": entered > 0 || undefined,
    onDragEnter: ({ dataTransfer }) => hasFiles(dataTransfer) && setEntered((count) => count + 1),
    onDragLeave: () => setEntered((count) => Math.max(count - 1, 0)),
    // No mouse moves during a drag, so this ends one whose last child vanished before it was left.
    onMouseMove: entered > 0 ? () => setEntered(0) : undefined,
    onDrop(event) {
      setEntered(0);
      if (!hasFiles(event.dataTransfer)) return;
      event.preventDefault();
      attachAll(draft, event.dataTransfer);
      onDropped();
    },
  };
}

/** A text field's `onPaste`. */
export function pasteFiles(draft: string, event: ClipboardEvent): void {
  const { clipboardData } = event;
  // Office programs add a picture of the text or the cells that were copied.
  const isText = clipboardData.types.includes("text/html") && clipboardData.getData("text/plain") !== "";
  if (isText || !hasFiles(clipboardData)) return;
  event.preventDefault();
  attachAll(draft, clipboardData);
}

export function AttachButton({ draft, compact }: { draft: string; compact?: boolean }): ReactNode {
  const picker = useRef<HTMLInputElement>(null);
  return (
    <>
      <IconButton
        icon={Paperclip}
        label="Attach files"
        compact={compact}
        onClick={() => picker.current?.click()}
      />
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          for (const file of target.files ?? []) attach(draft, file);
          // Or picking the same file again would be no change.
          target.value = "";
        }}
      />
    </>
  );
}

/** `onRemoved` gives the focus a place to go when the button that had it goes. */
export function Attached(props: { draft: string; onRemoved: () => void }): ReactNode {
  return <Suspense>{useHasFiles(props.draft) && <Tray {...props} />}</Suspense>;
}
