// Shared by the forms for a model and for a search service, which the server tests before it saves them.

import { type ReactNode, useRef } from "react";
import { Button } from "../ui/Button";
import { Spinner } from "../ui/basics";
import { useTask } from "../ui/requests";

export const KEY_KEPT_HINT = "Leave it empty to keep the saved key.";
export const KEY_NOT_SENT_HINT = "The saved key is not sent to another address. Enter the key for this one.";

export type ConnectionTest = {
  busy: boolean;
  error: string | undefined;
  run: (work: (signal: AbortSignal) => Promise<unknown>) => void;
  /** Ends the request, whereupon the server saves nothing. */
  stop: () => void;
};

export function useConnectionTest(): ConnectionTest {
  const task = useTask();
  const request = useRef<AbortController>(null);
  function run(work: (signal: AbortSignal) => Promise<unknown>): void {
    void task.run(() => {
      request.current = new AbortController();
      const { signal } = request.current;
      return work(signal).catch((error: unknown) => {
        if (!signal.aborted) throw error;
      });
    });
  }
  return { busy: task.busy, error: task.error, run, stop: () => request.current?.abort() };
}

export function TestButtons({ test, label }: { test: ConnectionTest; label: string }): ReactNode {
  return (
    <>
      {test.busy && <Button onClick={test.stop}>Stop</Button>}
      <Button variant="primary" type="submit" aria-disabled={test.busy}>
        {test.busy && <Spinner />}
        {test.busy ? "Testing" : label}
      </Button>
    </>
  );
}
