import { Undo2, X } from "lucide-react";
import type { ReactNode } from "react";
import { createPortal } from "react-dom";
import { create } from "zustand";
import { Button, IconButton } from "./Button";
import { NOTICE_ICONS, WithCode } from "./basics";
import { useOpenDialogs } from "./Dialog";
import { errorText } from "./errors";

type Toast = { text: string; tone: "ok" | "danger"; undo?: () => Promise<unknown> };

const useToast = create<{ toast: Toast | null }>(() => ({ toast: null }));
const dismiss = (): void => useToast.setState({ toast: null });
let timer: ReturnType<typeof setTimeout> | undefined;

function show(shown: Toast, forMs: number): void {
  useToast.setState({ toast: shown });
  clearTimeout(timer);
  // It does not vanish from under someone who is about to use it.
  const expire = (): void =>
    document.querySelector(".toasts:is(:hover, :focus-within) .undo") ? show(shown, 4000) : dismiss();
  timer = setTimeout(expire, forMs);
}

/** Shows a short message, in place of any earlier one. */
export function toast(text: string, tone: Toast["tone"] = "ok"): void {
  show({ text, tone }, tone === "ok" ? 4000 : 12_000);
}

/** Says what was done, with a button that takes it back. */
export function toastWithUndo(text: string, undo: () => Promise<unknown>): void {
  show({ text, tone: "ok", undo }, 30_000);
}

/** The button goes while the undo runs, and comes back with the cause if that fails. */
function takeBack(undo: () => Promise<unknown>): void {
  dismiss();
  undo().catch((error: unknown) => show({ text: errorText(error), tone: "danger", undo }, 30_000));
}

/** For `.catch` on a request that has no place of its own for an error. */
export function toastError(error: unknown): void {
  toast(errorText(error), "danger");
}

export function Toasts(): ReactNode {
  const shown = useToast((state) => state.toast);
  const Icon = NOTICE_ICONS[shown?.tone ?? "ok"];
  const undo = shown?.undo;
  // Whatever is outside a modal dialog is covered by it, and takes no clicks.
  const parent = useOpenDialogs((open) => open.at(-1)) ?? document.body;
  return createPortal(
    <div className="toasts" aria-live="polite">
      {shown && (
        <div className="card row" data-tone={shown.tone}>
          <Icon className="toned" />
          <span className="grow verbatim">
            <WithCode text={shown.text} />
          </span>
          {undo && (
            <Button compact className="undo" icon={Undo2} onClick={() => takeBack(undo)}>
              Undo
            </Button>
          )}
          <IconButton icon={X} label="Dismiss" compact onClick={dismiss} />
        </div>
      )}
    </div>,
    parent,
  );
}
