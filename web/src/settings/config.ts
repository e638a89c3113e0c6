import { api } from "../api/client";
import type { ConfigFile, JsonValue } from "../api/types.gen";

export type Table = ConfigFile["config"];

const isTable = (value: unknown): value is Table =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Changes config.yaml as it is now. The server keeps its comments, and refuses what would not load. */
export async function changeConfig(change: (config: Table) => Table): Promise<void> {
  const { config, hash } = await api.config();
  await api.saveConfig({ config: change(config), hash });
}

/** Adds an entry to a section that holds them by name, such as `channels`. */
export function withEntry(config: Table, section: string, name: string, entry: JsonValue): Table {
  const known = isTable(config[section]) ? config[section] : {};
  if (Object.hasOwn(known, name))
    throw new Error(`The name ${name} is in use already, under ${section} in config.yaml.`);
  return { ...config, [section]: { ...known, [name]: entry } };
}

export function withoutEntry(config: Table, section: string, name: string): Table {
  const known = isTable(config[section]) ? config[section] : {};
  return { ...config, [section]: Object.fromEntries(Object.entries(known).filter(([key]) => key !== name)) };
}

export function changeSchedules(change: (schedules: Table[]) => Table[]): Promise<void> {
  return changeConfig((config) => ({
    ...config,
    schedules: change(Array.isArray(config.schedules) ? config.schedules.filter(isTable) : []),
  }));
}

/** MCP servers stand under either of two keys. */
export const serversKey = (config: Table): string => ("mcpServers" in config ? "mcpServers" : "mcp_servers");

/** Adds the servers in JSON from another client's settings, with or without the `mcpServers` around them. */
export function withServers(config: Table, pasted: string): Table {
  const parsed: JsonValue = JSON.parse(pasted);
  const added = isTable(parsed) ? (parsed.mcpServers ?? parsed) : parsed;
  if (!isTable(added) || !Object.values(added).every(isTable)) {
    throw new Error('Give each server under its name, as in {"github": {"command": "github-mcp-server"}}.');
  }
  return Object.entries(added).reduce(
    (changed, [name, server]) => withEntry(changed, serversKey(config), name, server),
    config,
  );
}
