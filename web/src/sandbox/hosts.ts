// The hosts that commands ask for and connect to.

import type { RunRecord } from "../api/types.gen";

/** The hosts that an approval is about, by its `tool`. There are none if that names a tool. */
export function hostsOf(tool: string): { names: string[]; isPrivate: boolean } | undefined {
  const [, isPrivate, names] = /^(private-)?host:(.+)/.exec(tool) ?? [];
  return names === undefined ? undefined : { names: names.split(","), isPrivate: isPrivate !== undefined };
}

type Connected = Extract<RunRecord, { type: "tool.connected" }>;

/** `times` connections that went alike. */
export type Connection = Pick<Connected, "host" | "port" | "problem"> & { times: number };

export function withConnection(all: readonly Connection[], added: Connection): readonly Connection[] {
  const { host, port, problem, times } = added;
  const index = all.findIndex((it) => it.host === host && it.port === port && it.problem === problem);
  const sum = { host, port, problem, times: times + (all[index]?.times ?? 0) };
  return index < 0 ? [...all, sum] : all.with(index, sum);
}
