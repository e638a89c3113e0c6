import type { ReactNode } from "react";
import { Link } from "wouter";
import { path } from "../api/client";
import type { SkillDetail, SkillInfo, SkillUsage } from "../api/types.gen";
import { SetUpLink } from "../settings/SetUpLink";
import { useResource } from "../state/cache";
import { useLive } from "../state/store";
import { totalTokens } from "../state/usage";
import { Badge, Notice } from "../ui/basics";
import { Sentence } from "../ui/Diagnostics";
import { ago, count, tokens } from "../ui/format";
import { Facts, Section } from "../ui/Panel";
import { SKILL_STATES, usableTools } from "./describe";
import { Needs } from "./Needs";
import { Provenance } from "./Provenance";
import { RoutingMisses } from "./RoutingMisses";

function describeActivation({ ambient, fallback, auto }: SkillInfo): string {
  if (ambient) return "Always in the prompt";
  if (fallback) return "When no other skill is";
  return auto ? "By a trigger, or by the model" : "Only by a trigger";
}

function describeUse({ runs, failures, last_used }: SkillUsage): string {
  if (last_used === null) return "Never used";
  return `${count(runs, "run")}, ${failures} failed. Last used ${ago(last_used)}.`;
}

type Props = { skill: SkillInfo; agent: string | undefined; detail: SkillDetail | undefined };

export function Overview({ skill, agent, detail }: Props): ReactNode {
  const reach = usableTools(
    skill,
    useLive((state) => state.tools),
  );
  const tests = useLive((state) => state.tests.get(skill.id));
  const usage = useResource("skillUsage", skill.id);
  const spending = usage.value?.spending;
  const state = SKILL_STATES[skill.status];
  const facts = {
    State: <Badge tone={state.tone}>{state.label}</Badge>,
    Agent: agent && `Only ${agent}`,
    Chosen: describeActivation(skill),
    Triggers: <code>{[...new Set([...skill.triggers, `/${skill.id}`])].join(", ")}</code>,
    Tags: skill.tags.join(", "),
    Version: skill.version,
    Use: usage.value && describeUse(usage.value),
    Spent: spending && totalTokens(spending.usage) > 0 && tokens(spending.usage, spending.known_cost_usd),
    From: detail && <Provenance skill={skill} agent={agent} />,
    File: <span className="small">{skill.path}</span>,
  };
  return (
    <>
      <Facts facts={facts} />
      <Needs key={skill.path} id={skill.id} agent={agent} file={skill.path} />
      <Section title={skill.tools === null ? "Tools: it sets no limit" : "Tools"}>
        <div className="wrap">
          {reach.map(({ name, group, description }) => (
            <Link
              key={name}
              href={path`/tools/${group}`}
              className="badge"
              data-tone="tool"
              title={description}
            >
              {name}
            </Link>
          ))}
          {reach.length === 0 && <p className="muted">It can use no tools.</p>}
        </div>
        {skill.missing_tools.map(({ name, reason }) => (
          <Notice key={name} tone="warn">
            <code>{name}</code> is missing. <Sentence text={reason} /> <SetUpLink tool={name} />
          </Notice>
        ))}
      </Section>
      {detail && detail.delegates.length > 0 && (
        <Section title="Hands work to">
          <div className="wrap">
            {detail.delegates.map((id) => (
              <Link key={id} href={path`/skills/${id}`} className="badge" data-tone="skill">
                {id}
              </Link>
            ))}
          </div>
        </Section>
      )}
      <Section title="Routing tests">
        {tests && (
          <p>
            {tests.passed} of {tests.passed + tests.misses.length} pass.
          </p>
        )}
        {tests && <RoutingMisses misses={tests.misses} />}
        {detail && <Examples detail={detail} />}
      </Section>
    </>
  );
}

function Examples({ detail: { examples, counter_examples } }: { detail: SkillDetail }): ReactNode {
  const lines = new Set([
    ...examples.map((text) => `“${text}”`),
    ...counter_examples.map((text) => `Not “${text}”`),
  ]);
  if (lines.size === 0) {
    return (
      <p className="muted">
        List a few requests under <code>examples</code> in the file. They help routing, and are tested at
        every save.
      </p>
    );
  }
  return [...lines].map((line) => (
    <p key={line} className="small muted verbatim">
      {line}
    </p>
  ));
}
