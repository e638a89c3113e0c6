import { X } from "lucide-react";
import type { ReactNode } from "react";
import { create } from "zustand";
import { messageOf } from "../api/client";
import { IconButton } from "./Button";
import { NOTICE_ICONS } from "./basics";

type Toast = { text: string; tone: "ok" | "danger" };

const useToast = create<{ toast: Toast | null }>(() => ({ toast: null }));
const dismiss = (): void => useToast.setState({ toast: null });
let timer: ReturnType<typeof setTimeout> | undefined;

/** Says something in passing. It replaces whatever was said before. */
export function toast(text: string, tone: Toast["tone"] = "ok"): void {
  useToast.setState({ toast: { text, tone } });
  clearTimeout(timer);
  timer = setTimeout(dismiss, tone === "ok" ? 4000 : 12_000);
}

/** For `.catch` on a request that has no place of its own for an error. */
export function toastError(error: unknown): void {
  toast(messageOf(error), "danger");
}

export function Toasts(): ReactNode {
  const shown = useToast((state) => state.toast);
  const Icon = NOTICE_ICONS[shown?.tone ?? "ok"];
  return (
    <div className="toasts" role="status">
      {shown && (
        <div className="card row" data-tone={shown.tone}>
          <Icon className="toned" />
          <span className="grow verbatim">{shown.text}</span>
          <IconButton icon={X} label="Dismiss" compact onClick={dismiss} />
        </div>
      )}
    </div>
  );
}
