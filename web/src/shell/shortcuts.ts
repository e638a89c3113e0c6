import { useEffect } from "react";
import { navigate } from "wouter/use-browser-location";
import { create } from "zustand";
import { focusComposer } from "../chat/session";
import { isDialogOpen } from "../ui/Dialog";

type Overlay = "palette" | "shortcuts" | null;

export const MODIFIER = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";

export const useOverlay = create<Overlay>(() => null);

export function showOverlay(overlay: Overlay): void {
  useOverlay.setState(overlay, true);
}

/** Keys that work on the canvas while no field has the focus. */
const PLAIN_KEYS = new Map<string, () => void>([
  ["/", () => focusComposer()],
  ["f", () => document.querySelector<HTMLElement>(".toolbar input")?.focus()],
  ["n", () => navigate("/new")],
  ["Escape", () => location.pathname !== "/" && navigate("/")],
]);

function onKey(event: KeyboardEvent): void {
  const modified = event.ctrlKey || event.metaKey;
  const typing = event.target instanceof Element && event.target.closest("input, textarea, select");
  const plain = location.pathname.startsWith("/pipelines") ? undefined : PLAIN_KEYS.get(event.key);
  if (modified && event.key.toLowerCase() === "k")
    showOverlay(useOverlay.getState() === "palette" ? null : "palette");
  else if (modified || event.altKey || typing || isDialogOpen() || event.defaultPrevented) return;
  else if (event.key === "?") showOverlay("shortcuts");
  else if (plain) plain();
  else return;
  event.preventDefault();
}

export function useShortcuts(): void {
  useEffect(() => {
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}
