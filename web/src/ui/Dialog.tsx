import { X } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef } from "react";
import { create } from "zustand";
import { IconButton } from "./Button";

/** The dialogs that are open, the topmost last. */
export const useOpenDialogs = create<HTMLDialogElement[]>(() => []);

/** For shortcuts. A key's target does not tell, because the focus falls to the body when its button goes. */
export const isDialogOpen = (): boolean => useOpenDialogs.getState().length > 0;

type Props = { title: string; onClose: () => void; wide?: boolean; children: ReactNode };

/** A modal that is open while it is mounted. Focus starts on `data-autofocus`, or else on the first field. */
export function Dialog({ title, onClose, wide, children }: Props): ReactNode {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    if (!dialog) return;
    dialog.showModal();
    useOpenDialogs.setState((open) => [...open, dialog], true);
    const first = dialog.querySelector("[data-autofocus]") ?? dialog.querySelector("input, textarea");
    if (first instanceof HTMLElement) first.focus();
    return () => {
      dialog.close();
      useOpenDialogs.setState((open) => open.filter((other) => other !== dialog), true);
    };
  }, []);
  return (
    <dialog
      ref={ref}
      className={wide ? "dialog wide" : "dialog"}
      aria-label={title}
      onCancel={(event) => {
        event.preventDefault();
        event.stopPropagation();
        onClose();
      }}
    >
      <header className="row">
        <h2 className="grow truncate">{title}</h2>
        <IconButton icon={X} label="Close" onClick={onClose} />
      </header>
      <div className="dialog-body stack">{children}</div>
    </dialog>
  );
}
