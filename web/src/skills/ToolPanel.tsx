// A group of tools, and the skills that may use it.

import { Plug } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { Link } from "wouter";
import { path } from "../api/client";
import { SetUpLink } from "../settings/SetUpLink";
import { useLive } from "../state/store";
import { Badge, Empty, Notice } from "../ui/basics";
import { Sentence } from "../ui/Diagnostics";
import { count } from "../ui/format";
import { KindIcon } from "../ui/kinds";
import { Panel, Section } from "../ui/Panel";
import { describeGroup, usableTools } from "./describe";

const MAX_SKILLS = 24;

export default function ToolPanel({ group }: { group: string }): ReactNode {
  const all = useLive((state) => state.tools);
  const skills = useLive((state) => state.skills);
  const tools = useMemo(() => all.filter((tool) => tool.group === group), [all, group]);
  const users = useMemo(
    () => [...skills.values()].filter((skill) => usableTools(skill, tools).length > 0),
    [skills, tools],
  );
  const { label, icon } = describeGroup(group);
  return (
    <Panel title={label} icon={<KindIcon kind="tool" icon={icon} />}>
      {tools.length === 0 && <Empty icon={Plug} title="No such tools" />}
      {tools.length > 0 && (
        <Section title={`${count(users.length, "skill")} may use these`}>
          <div className="wrap">
            {users.slice(0, MAX_SKILLS).map((skill) => (
              <Link
                key={skill.id}
                href={path`/skills/${skill.id}`}
                className="badge"
                data-tone="skill"
                title={usableTools(skill, tools)
                  .map(({ name }) => name)
                  .join(", ")}
              >
                <span className="truncate">{skill.name}</span>
              </Link>
            ))}
          </div>
          {users.length > MAX_SKILLS && (
            <p className="small muted">The canvas's Tool filter finds the rest.</p>
          )}
        </Section>
      )}
      {tools.map(({ name, description, effects, unavailable }) => (
        <div key={name} className="field">
          <div className="row">
            <code className="grow truncate">{name}</code>
            {effects && <Badge tone="warn">Has effects</Badge>}
          </div>
          <p className="small muted clamp" title={description}>
            {description}
          </p>
          {unavailable && (
            <Notice tone="warn">
              <Sentence text={unavailable} /> <SetUpLink tool={name} />
            </Notice>
          )}
        </div>
      ))}
    </Panel>
  );
}
