import type { ReactNode } from "react";
import { Link } from "wouter";
import { path } from "../api/client";
import { describeGroup, groupsOf } from "../skills/describe";
import { useLive } from "../state/store";
import { Failure } from "../ui/basics";
import { KindIcon } from "../ui/kinds";
import { Section } from "../ui/Panel";
import { changeConfig, serversKey, tableAt, useConfig, withoutEntry, withServers } from "./config";
import { AddForm, AreaField } from "./EntryForm";
import { type EditForm, Item, Remove } from "./ListItem";

const MCP = "mcp:";

export function Tools(): ReactNode {
  const tools = useLive((state) => state.tools);
  const { value: config, error } = useConfig();
  const servers = config ? tableAt(config, serversKey(config)) : {};
  // A server that is disabled, or offers no tool, is in no group.
  const groups = new Set([...groupsOf(tools), ...Object.keys(servers).map((name) => MCP + name)]);
  return (
    <Section title="Tools and MCP servers">
      <Failure error={error} />
      <ul className="items">
        {[...groups].map((group) => {
          const members = tools.filter((tool) => tool.group === group);
          const usable = members.filter(({ unavailable }) => unavailable === null).length;
          const { label, icon } = describeGroup(group);
          const isServer = group.startsWith(MCP) && Object.hasOwn(servers, label);
          return (
            <Item
              key={group}
              icon={<KindIcon kind="tool" icon={icon} tone={usable === 0 ? "warn" : undefined} />}
              title={<Link href={path`/tools/${group}`}>{label}</Link>}
              detail={
                usable > 0
                  ? `${usable} of ${members.length} tools available`
                  : members.length === 0 && "No tools"
              }
              problem={usable === 0 ? members[0]?.unavailable : null}
              editing={
                isServer ? editFormOf(label, JSON.stringify({ [label]: servers[label] }, null, 2)) : undefined
              }
            >
              {isServer && (
                <Remove
                  name={label}
                  onConfirm={() => changeConfig((config) => withoutEntry(config, serversKey(config), label))}
                >
                  The server is stopped, and its entry leaves config.yaml.
                </Remove>
              )}
            </Item>
          );
        })}
      </ul>
      <AddForm
        title="Add an MCP server"
        onAdd={({ json = "" }) => changeConfig((config) => withServers(config, json))}
      >
        <JsonField
          rows={4}
          hint="It is saved in config.yaml, and its command starts at once, outside the sandbox."
        />
      </AddForm>
    </Section>
  );
}

function editFormOf(name: string, json: string): EditForm {
  return {
    key: MCP + name,
    name,
    initial: { json },
    onSave: (changes) => changeConfig((config) => withServers(config, changes.json ?? json, name)),
    fields: (
      <JsonField rows={8} hint="Leave [hidden] as it is to keep that value. The server starts again." />
    ),
  };
}

function JsonField({ rows, hint }: { rows: number; hint: string }): ReactNode {
  return (
    <AreaField
      label="Its JSON"
      name="json"
      className="input mono"
      required
      rows={rows}
      hint={hint}
      placeholder='{"mcpServers": {"NAME": {"command": "…"}}}'
    />
  );
}
