// Hooks for the state of a request.

import { useEffect, useEffectEvent, useState } from "react";
import { messageOf } from "../api/client";

export type Loaded<Value> = { value: Value | undefined; error: string | undefined; reload: () => void };

/** Loads again when `key` changes, after `delayMs` of quiet. The last value stays until the next arrives. */
export function useLoaded<Value>(key: string, load: () => Promise<Value>, delayMs = 0): Loaded<Value> {
  const [result, setResult] = useState<{ value?: Value; error?: string }>({});
  const [round, setRound] = useState(0);
  const start = useEffectEvent(load);
  // biome-ignore lint/correctness/useExhaustiveDependencies: `key` and `round` say when to load
  useEffect(() => {
    let wanted = true;
    const timer = setTimeout(() => {
      start().then(
        (value) => wanted && setResult({ value }),
        (error: unknown) => wanted && setResult({ error: messageOf(error) }),
      );
    }, delayMs);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [key, round, delayMs]);
  return { value: result.value, error: result.error, reload: () => setRound((count) => count + 1) };
}

export type Task = {
  busy: boolean;
  error: string | undefined;
  run: (work: () => Promise<unknown>) => Promise<void>;
};

/** Something that a person starts, and that can fail. */
export function useTask(): Task {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  async function run(work: () => Promise<unknown>): Promise<void> {
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error: messageOf(error) });
    }
  }
  return { busy: state.busy, error: state.error, run };
}

/** A form's `onSubmit` that stays on the page. */
export function submitting(handle: () => unknown): (event: { preventDefault: () => void }) => void {
  return (event) => {
    event.preventDefault();
    handle();
  };
}
