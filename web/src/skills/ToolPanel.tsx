// A group of tools, and the skills that may use it.

import { Plug, Sparkles } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { Link } from "wouter";
import { path } from "../api/client";
import { useLive } from "../state/store";
import { Badge, Empty, Notice } from "../ui/basics";
import { count } from "../ui/format";
import { KindIcon } from "../ui/kinds";
import { Panel, Section } from "../ui/Panel";
import { describeGroup, reachOf } from "./describe";

const MOST_SKILLS = 100;

export default function ToolPanel({ group }: { group: string }): ReactNode {
  const all = useLive((state) => state.tools);
  const skills = useLive((state) => state.skills);
  const tools = useMemo(() => all.filter((tool) => tool.group === group), [all, group]);
  const users = useMemo(
    () => [...skills.values()].filter((skill) => reachOf(skill, tools).length > 0),
    [skills, tools],
  );
  const { label, icon } = describeGroup(group);
  return (
    <Panel title={label} icon={<KindIcon kind="tool" icon={icon} />}>
      {tools.length === 0 && <Empty icon={Plug} title="No such tools" />}
      {tools.map(({ name, description, effects, unavailable }) => (
        <div key={name} className="field">
          <div className="row">
            <code className="grow truncate">{name}</code>
            {effects && <Badge tone="warn">Has effects</Badge>}
          </div>
          <p className="small muted clamp" title={description}>
            {description}
          </p>
          {unavailable && <Notice tone="warn">{unavailable}</Notice>}
        </div>
      ))}
      {tools.length > 0 && (
        <Section title={`${count(users.length, "skill")} may use these`}>
          <div className="rows">
            {users.slice(0, MOST_SKILLS).map((skill) => (
              <Link key={skill.id} href={path`/skills/${skill.id}`}>
                <Sparkles className="muted" />
                <span className="grow truncate">{skill.name}</span>
                <span className="small muted">
                  {skill.tools === null ? "no limit" : count(reachOf(skill, tools).length, "tool")}
                </span>
              </Link>
            ))}
          </div>
          {users.length > MOST_SKILLS && <p className="muted">The canvas's Tool filter finds the rest.</p>}
        </Section>
      )}
    </Panel>
  );
}
