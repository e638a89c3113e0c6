import type { ReactNode } from "react";
import { Link } from "wouter";
import { path } from "../api/client";
import { describeGroup, groupsOf } from "../skills/describe";
import { useLive } from "../state/store";
import { Field } from "../ui/basics";
import { KindIcon } from "../ui/kinds";
import { Section } from "../ui/Panel";
import { changeConfig, serversKey, withoutEntry, withServers } from "./config";
import { Adder, Item, Remove } from "./parts";

export function Tools(): ReactNode {
  const tools = useLive((state) => state.tools);
  return (
    <Section title="Tools and MCP servers">
      <ul className="items">
        {groupsOf(tools).map((group) => {
          const members = tools.filter((tool) => tool.group === group);
          const usable = members.filter(({ unavailable }) => unavailable === null).length;
          const { label, icon } = describeGroup(group);
          return (
            <Item
              key={group}
              icon={<KindIcon kind="tool" icon={icon} tone={usable === 0 ? "warn" : undefined} />}
              title={<Link href={path`/tools/${group}`}>{label}</Link>}
              detail={usable > 0 && `${usable} of ${members.length} tools available`}
              problem={usable === 0 ? members[0]?.unavailable : null}
            >
              {group.startsWith("mcp:") && (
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
      <Adder
        title="Add an MCP server"
        onAdd={({ json = "" }) => changeConfig((config) => withServers(config, json))}
      >
        <div className="whole-width">
          <Field
            label="Its JSON"
            hint="It is saved in config.yaml, and its command starts at once, outside the sandbox."
          >
            <textarea
              className="input mono"
              name="json"
              required
              rows={4}
              placeholder='{"mcpServers": {"NAME": {"command": "…"}}}'
            />
          </Field>
        </div>
      </Adder>
    </Section>
  );
}
