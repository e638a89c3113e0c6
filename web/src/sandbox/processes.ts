// The commands that run on the server. The socket tells of changes, and the whole list is read on connecting.

import { create } from "zustand";
import { api } from "../api/client";
import type { ProcessInfo } from "../api/types.gen";
import type { CallView } from "../state/step";
import { subscribe, useConnection } from "../state/store";
import { errorText } from "../ui/errors";

/** Oldest first. `error` says why the list could not be read. */
export const useProcesses = create<{ all: readonly ProcessInfo[]; error?: string }>(() => ({ all: [] }));

/** What the socket has told since the list was asked for. The answer may be older than that. */
let meanwhile: Map<string, ProcessInfo> | undefined;

function show(processes: readonly ProcessInfo[]): void {
  const latest = new Map(processes.map((process) => [process.id, process]));
  useProcesses.setState({ all: [...latest.values()].filter(({ state }) => state !== "ended") });
}

async function read(): Promise<void> {
  const told = new Map<string, ProcessInfo>();
  meanwhile = told;
  const answer = await api.processes().catch(errorText);
  if (meanwhile !== told) return;
  meanwhile = undefined;
  if (typeof answer === "string") useProcesses.setState({ error: answer });
  else {
    useProcesses.setState({ error: undefined });
    show([...answer.processes, ...told.values()]);
  }
}

export function watchProcesses(): void {
  useConnection.subscribe((connection) => connection === "live" && void read());
  subscribe((event) => {
    const { all } = useProcesses.getState();
    if (event.type === "process.changed") {
      meanwhile?.set(event.process.id, event.process);
      show([...all, event.process]);
    } else if (event.type === "run.finished") {
      // The list can catch a command that is too short for the socket to tell of its end.
      if (meanwhile || all.some(({ run }) => run === event.run)) void read();
    }
  });
}

/** The end of what a call's command has printed, while the call is under way. */
export function useOutputOf(call: CallView | undefined): string {
  return useProcesses(({ all }) => {
    if (call?.status !== "running" && call?.status !== "paused") return "";
    const own = all.findLast((it) => it.run === call.run && it.step === call.step && it.call === call.id);
    return own?.output ?? "";
  });
}
