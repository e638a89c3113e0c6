// Hooks for the state of a request.

import { useEffect, useEffectEvent, useRef, useState } from "react";
import { useConnection } from "../state/store";
import { readable } from "./errors";

export type Loaded<Value> = { value: Value | undefined; error: string | undefined; reload: () => void };

/**
 * Loads again when `key` changes, after `delayMs` of quiet, and when the server is back after a failure. The last
 * value stays until the next arrives.
 */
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
        (error: unknown) => wanted && setResult({ error: readable(error) }),
      );
    }, delayMs);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [key, round, delayMs]);
  const reload = (): void => setRound((count) => count + 1);
  const onConnection = useEffectEvent((connection: string) => {
    if (connection === "live" && result.error !== undefined) reload();
  });
  useEffect(() => useConnection.subscribe((connection) => onConnection(connection)), []);
  return { value: result.value, error: result.error, reload };
}

export type Task = {
  busy: boolean;
  error: string | undefined;
  run: (work: () => Promise<unknown>) => Promise<void>;
};

/** Something that a person starts, and that can fail. While it is under way, `run` starts nothing more. */
export function useTask(): Task {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  const underWay = useRef(false);
  async function run(work: () => Promise<unknown>): Promise<void> {
    if (underWay.current) return;
    underWay.current = true;
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error: readable(error) });
    } finally {
      underWay.current = false;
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
