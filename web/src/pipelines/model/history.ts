// Undo and redo over immutable values.

const DEPTH = 200;

export interface History<T> {
  past: T[];
  present: T;
  future: T[];
  /** Changes in a row with the same group, such as the keystrokes in one field, are undone as one. */
  group: string | null;
}

export function begin<T>(present: T): History<T> {
  return { past: [], present, future: [], group: null };
}

export function record<T>(history: History<T>, present: T, group: string | null = null): History<T> {
  const continues = group !== null && group === history.group;
  const past = continues ? history.past : [...history.past, history.present].slice(-DEPTH);
  return { past, present, future: [], group };
}

export function undo<T>(history: History<T>): History<T> {
  const present = history.past.at(-1);
  if (present === undefined) return history;
  return {
    past: history.past.slice(0, -1),
    present,
    future: [history.present, ...history.future],
    group: null,
  };
}

export function redo<T>(history: History<T>): History<T> {
  const [present, ...future] = history.future;
  if (present === undefined) return history;
  return { past: [...history.past, history.present], present, future, group: null };
}
