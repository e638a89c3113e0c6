// Makes a double click or a held key act once. The guard sees every click and key before the page does, so no control needs its own.

import { useEffect, useState } from "react";

/** The usual limit of a double click, for what the browser does not count itself: keys and taps. */
const REPEAT_MS = 500;
/** How far the second tap of a double tap may land from the first. */
const TAP_PX = 24;

const CONTROLS =
  "button, a[href], [role=option], summary, select, label, input[type=checkbox], input[type=radio]";
/** Controls whose second click is meant: it toggles back, or goes a step further. */
const REPEATABLE = "[data-repeatable], [aria-pressed], [aria-expanded], summary, select, label, input";
const TEXT_FIELDS = "input:not([type=checkbox], [type=radio]), textarea, select, [contenteditable=true]";
const MOVING_KEYS = /^(Tab|Arrow.+|Page.+|Home|End)$/;

function closest({ target }: Event, selector: string): Element | null {
  return target instanceof Element ? target.closest(selector) : null;
}

function swallow(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** Whether a key that is held down goes on acting. `began` had the focus when it went down. */
function mayRepeat(event: KeyboardEvent, began: EventTarget | null): boolean {
  const { key, target } = event;
  if (MOVING_KEYS.test(key)) return true;
  if (target !== began || key === "Escape") return false;
  const typing = closest(event, TEXT_FIELDS) !== null;
  if (event.ctrlKey || event.metaKey)
    return /^[zy=+-]$/i.test(key) || (typing && !/^(Enter|s|k)$/i.test(key));
  if (closest(event, "[data-repeatable]")) return true;
  if (key === "Enter") return typing && !(target instanceof HTMLInputElement);
  return typing || /^[ =+-]$/.test(key);
}

/**
 * Drops the second click of a double click, whether it lands on the same control or on whatever took its place,
 * and the repeats of a held key. A control that is meant to be used in quick succession has `data-repeatable`.
 */
export function guardAgainstRepeats(): void {
  /** The last click that acted. Typing ends it, because the next click then has something new to act on. */
  let last: { control: Element | null; click: MouseEvent } | undefined;
  let keyTarget: EventTarget | null = null;

  function isRepeat(event: MouseEvent): boolean {
    if (!last) return false;
    const control = closest(event, CONTROLS);
    const same = control === last.control;
    if (same && (control === null || control.matches(REPEATABLE))) return false;
    // A label passes its click on to its field.
    if (last.control instanceof HTMLLabelElement && event.target === last.control.control) return false;
    if (event.detail > 1) return true;
    if (event.type !== "click" || event.timeStamp - last.click.timeStamp > REPEAT_MS) return false;
    if (event.detail === 0) return same;
    const distance = Math.hypot(event.clientX - last.click.clientX, event.clientY - last.click.clientY);
    return event instanceof PointerEvent && event.pointerType === "touch" && distance < TAP_PX;
  }

  function onMouse(event: MouseEvent): void {
    if (isRepeat(event)) swallow(event);
    else if (event.type === "click") last = { control: closest(event, CONTROLS), click: event };
  }

  function onKey(event: KeyboardEvent): void {
    if (!event.repeat) keyTarget = event.target;
    else if (!event.isComposing && !mayRepeat(event, keyTarget)) swallow(event);
    if (event.key !== "Enter" && event.key !== " ") last = undefined;
  }

  function onInput(event: Event): void {
    if (closest(event, TEXT_FIELDS)) last = undefined;
  }

  for (const type of ["mousedown", "click", "dblclick"] as const) addEventListener(type, onMouse, true);
  addEventListener("keydown", onKey, true);
  addEventListener("input", onInput, true);
}

/**
 * False for a moment after the component appears, and after each change of `subject`. It is for a control that
 * can come under the pointer by itself, and must not take a click that was meant for something else.
 */
export function useArmed(subject = ""): boolean {
  const [armedFor, setArmedFor] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setArmedFor(subject), REPEAT_MS);
    return () => clearTimeout(timer);
  }, [subject]);
  return armedFor === subject;
}
