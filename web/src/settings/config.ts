import { api, hasStatus } from "../api/client";
import type { ConfigFile, JsonValue } from "../api/types.gen";
import { type Loaded, useResource } from "../state/cache";
import { parseJson } from "../ui/errors";
import type { Values } from "./EntryForm";

export type Table = ConfigFile["config"];

export const isTable = (value: unknown): value is Table =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const tableAt = (table: Table | undefined, key: string): Table =>
  isTable(table?.[key]) ? table[key] : {};

/** config.yaml as it is now, with `[hidden]` in place of each secret. */
export function useConfig(): Loaded<Table> {
  const loaded = useResource("config");
  return { ...loaded, value: loaded.value?.config };
}

/** The section and the entry that the server names before a cause, as in `schedules.daily: `. */
const ENTRY_PREFIX = /^(?:channels|schedules|webhooks|mcp_servers|mcpServers)(?:\[\d+\]|\.(.*?)): /;

/** Changes config.yaml as it is now. The server keeps its comments, and refuses what would not load. */
export async function changeConfig(change: (config: Table) => Table): Promise<void> {
  const { config, hash } = await api.config();
  await api.saveConfig({ config: change(config), hash }).catch((error: unknown) => {
    if (!hasStatus(error, 422)) throw error;
    // A form is about one entry, but pasted JSON can hold several, and keys of its own.
    const isPasted = error.message.startsWith("mcp");
    throw new Error(error.message.replace(ENTRY_PREFIX, isPasted ? "In `$1`: " : ""));
  });
}

/** Adds an entry to a section that holds them by name, such as `channels`. */
export function withEntry(config: Table, section: string, name: string, entry: JsonValue): Table {
  const known = tableAt(config, section);
  if (Object.hasOwn(known, name)) throw new Error(`The name ${name} is in use already. Choose another.`);
  return { ...config, [section]: { ...known, [name]: entry } };
}

export function withoutEntry(config: Table, section: string, name: string): Table {
  const kept = Object.entries(tableAt(config, section)).filter(([key]) => key !== name);
  return { ...config, [section]: Object.fromEntries(kept) };
}

export const removedMeanwhile = (name: string): Error => new Error(`${name} has been removed meanwhile.`);

export function changeEntry(section: string, name: string, change: (entry: Table) => Table): Promise<void> {
  return changeConfig((config) => {
    const known = tableAt(config, section);
    if (!Object.hasOwn(known, name)) throw removedMeanwhile(name);
    return { ...config, [section]: { ...known, [name]: change(tableAt(known, name)) } };
  });
}

/** An entry with a form's changes. An empty value removes its key, and the keys that the form lacks stay. */
export function withChanges(entry: Table, changes: Values): Table {
  return Object.fromEntries(Object.entries({ ...entry, ...changes }).filter(([key]) => changes[key] !== ""));
}

/** The given keys of an entry, for a form to begin with. */
export function valuesOf(entry: Table, keys: readonly string[]): Values {
  return Object.fromEntries(keys.map((key) => [key, String(entry[key] ?? "")]));
}

export const schedulesIn = (config: Table | undefined): Table[] =>
  Array.isArray(config?.schedules) ? config.schedules.filter(isTable) : [];

export function changeSchedules(change: (schedules: Table[]) => Table[]): Promise<void> {
  return changeConfig((config) => ({ ...config, schedules: change(schedulesIn(config)) }));
}

/** MCP servers stand under either of two keys. */
export const serversKey = (config: Table): string => ("mcpServers" in config ? "mcpServers" : "mcp_servers");

/** The servers in JSON from another client's settings, with or without the `mcpServers` around them. */
function serversIn(pasted: string): Table {
  const parsed = parseJson(pasted);
  const servers = isTable(parsed) ? (parsed.mcpServers ?? parsed) : parsed;
  if (isTable(servers) && Object.keys(servers).length > 0 && Object.values(servers).every(isTable))
    return servers;
  throw new Error('Give each server under its name, as in `{"github": {"command": "github-mcp-server"}}`.');
}

/** Adds the pasted servers. Where they are `replacing` one, they take its place in the file. */
export function withServers(config: Table, pasted: string, replacing?: string): Table {
  const section = serversKey(config);
  const servers = serversIn(pasted);
  const others = replacing === undefined ? config : withoutEntry(config, section, replacing);
  const added = Object.entries(servers).reduce(
    (changed, [name, server]) => withEntry(changed, section, name, server),
    others,
  );
  if (replacing === undefined || !Object.hasOwn(servers, replacing)) return added;
  return { ...config, [section]: { ...tableAt(config, section), ...servers } };
}
