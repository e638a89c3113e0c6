// The state of a request that a person starts. `state/cache.ts` is for those that only read.

import { useRef, useState } from "react";
import { errorText } from "./errors";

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
      setState({ busy: false, error: errorText(error) });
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
