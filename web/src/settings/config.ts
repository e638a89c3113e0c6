import { api } from "../api/client";
import type { ConfigFile, JsonValue } from "../api/types.gen";

type Table = ConfigFile["config"];

const isTable = (value: unknown): value is Table =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Changes config.yaml as it is now. The server keeps its comments, and refuses what would not load. */
export async function changeConfig(change: (config: Table) => Table): Promise<void> {
  const { config, hash } = await api.config();
  await api.saveConfig({ config: change(config), hash });
}

/** Adds the servers in JSON from another client's settings, with or without the `mcpServers` around them. */
export function withServers(config: Table, pasted: string): Table {
  const parsed: JsonValue = JSON.parse(pasted);
  const added = isTable(parsed) ? (parsed.mcpServers ?? parsed) : parsed;
  if (!isTable(added) || !Object.values(added).every(isTable)) {
    throw new Error('Give each server under its name, as in {"github": {"command": "github-mcp-server"}}.');
  }
  const key = "mcpServers" in config ? "mcpServers" : "mcp_servers";
  const known = isTable(config[key]) ? config[key] : {};
  const taken = Object.keys(added).find((name) => Object.hasOwn(known, name));
  if (taken !== undefined)
    throw new Error(`There is a server called ${taken} already. Change it in config.yaml.`);
  return { ...config, [key]: { ...known, ...added } };
}
