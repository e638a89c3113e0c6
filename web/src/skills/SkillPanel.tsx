// The inspector: everything about one skill.

import { MessageSquare, Pencil, SearchX, TextCursorInput, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { useShallow } from "zustand/react/shallow";
import { api, path } from "../api/client";
import type { SkillDetail, SkillInfo, SkillUsage } from "../api/types.gen";
import { ApprovalCard } from "../approvals/ApprovalCard";
import { compose } from "../chat/session";
import { History } from "../history/History";
import { RunList } from "../runs/RunList";
import { isAgentsOwn } from "../state/reducer";
import { useEvents, useLive, useSkill } from "../state/store";
import { Button, IconButton } from "../ui/Button";
import { Badge, Empty, Failure, Notice } from "../ui/basics";
import { Code } from "../ui/Code";
import { Confirm } from "../ui/Confirm";
import { Diagnostics, Sentence } from "../ui/Diagnostics";
import { ago, count } from "../ui/format";
import { KindIcon } from "../ui/kinds";
import { Markdown } from "../ui/Markdown";
import { Facts, Panel, Section } from "../ui/Panel";
import { Rename } from "../ui/Rename";
import { useLoaded, useTask } from "../ui/requests";
import { commandOf, reachOf, SKILL_STATES } from "./describe";
import { OpenInEditor } from "./OpenInEditor";
import { Provenance } from "./Provenance";
import { RoutingMisses } from "./RoutingMisses";

const TABS = ["Overview", "Instructions", "Source", "Runs", "History"] as const;

export default function SkillPanel({ id }: { id: string }): ReactNode {
  const skill = useSkill(id);
  if (skill) return <Inspector skill={skill} />;
  return (
    <Panel title={id}>
      <Empty icon={SearchX} title="No such skill">
        <p>
          Its file was removed or renamed, or it did not load. See <Link href="/problems">Problems</Link>.
        </p>
      </Empty>
      <Section title="History">
        <History kind="skill" id={id} />
      </Section>
    </Panel>
  );
}

function Inspector({ skill }: { skill: SkillInfo }): ReactNode {
  const { id } = skill;
  const [tab, setTab] = useState<(typeof TABS)[number]>("Overview");
  const [deleting, setDeleting] = useState(false);
  const [renaming, setRenaming] = useState(false);
  const own = useLive((state) => isAgentsOwn(state, id));
  const { value: detail, error } = useLoaded(`${skill.hash} ${own}`, async () =>
    own ? undefined : api.skill(id),
  );
  const diagnostics = useLive((state) => state.diagnostics.get(skill.path)) ?? [];
  const approvals = useLive(
    useShallow((state) => [...state.approvals.values()].filter((approval) => approval.skill === id)),
  );
  const task = useTask();
  const disabled = skill.status === "disabled";

  return (
    <Panel
      title={skill.name}
      icon={<KindIcon kind="skill" />}
      actions={<OpenInEditor path={skill.path} line={diagnostics[0]?.line} />}
    >
      <div className="stack">
        <p className="verbatim">{skill.description}</p>
        <div className="wrap">
          <Button icon={MessageSquare} disabled={disabled} onClick={() => compose(`${commandOf(skill)} `)}>
            Use
          </Button>
          <Link href={path`/skills/${id}/edit`} className="button">
            <Pencil />
            Edit
          </Link>
          {!own && (
            <>
              <Button disabled={task.busy} onClick={() => task.run(() => api.enableSkill(id, disabled))}>
                {disabled ? "Enable" : "Disable"}
              </Button>
              <span className="grow" />
              <IconButton icon={TextCursorInput} label="Rename the skill" onClick={() => setRenaming(true)} />
              <IconButton icon={Trash2} label="Delete the skill" onClick={() => setDeleting(true)} />
            </>
          )}
          {own && <Badge>This agent's own</Badge>}
        </div>
        <Failure error={task.error ?? error} />
        <Diagnostics diagnostics={diagnostics} />
        {skill.status === "stale" && (
          <p className="small muted">The last valid version stays in use until the file is mended.</p>
        )}
        {approvals.map((approval) => (
          <ApprovalCard key={approval.id} approval={approval} />
        ))}
      </div>
      <div className="segmented fill">
        {TABS.filter((name) => !own || name === "Overview" || name === "Runs").map((name) => (
          <button type="button" key={name} aria-pressed={name === tab} onClick={() => setTab(name)}>
            {name}
          </button>
        ))}
      </div>
      {tab === "Overview" && <Overview skill={skill} detail={detail} />}
      {tab === "Instructions" && detail && <Instructions detail={detail} />}
      {tab === "Source" && detail && (
        <Code text={detail.content} language={/\.ya?ml$/i.test(skill.path) ? "yaml" : "markdown"} />
      )}
      {tab === "Runs" && <RunList filter={{ skill: id }} />}
      {tab === "History" && <History kind="skill" id={id} />}
      {renaming && (
        <Rename
          title={`Rename ${skill.name}`}
          label="Name"
          initial={skill.name}
          onRename={async (name) =>
            navigate(path`/skills/${(await api.renameSkill(id, { name })).id}`, { replace: true })
          }
          onClose={() => setRenaming(false)}
        />
      )}
      {deleting && (
        <Confirm
          title={`Delete ${skill.name}?`}
          action="Delete"
          onConfirm={() => api.deleteSkill(id).then(() => navigate("/"))}
          onClose={() => setDeleting(false)}
        >
          This removes {skill.path} from the disk. Its history can bring it back.
        </Confirm>
      )}
    </Panel>
  );
}

function howChosen({ ambient, fallback, auto }: SkillInfo): string {
  if (ambient) return "Always in the prompt";
  if (fallback) return "When no other skill is";
  return auto ? "By a trigger, or by the model" : "Only by a trigger";
}

function describeUse({ runs, failures, tokens, last_used }: SkillUsage): string {
  if (last_used === null) return "Never used";
  return `${count(runs, "run")}, ${failures} failed, ${count(tokens, "token")}. Last used ${ago(last_used)}.`;
}

function Overview({ skill, detail }: { skill: SkillInfo; detail: SkillDetail | undefined }): ReactNode {
  const reach = reachOf(
    skill,
    useLive((state) => state.tools),
  );
  const tests = useLive((state) => state.tests.get(skill.id));
  const usage = useLoaded(skill.id, () => api.skillUsage(skill.id), 200);
  useEvents(({ type }) => type === "run.finished" && usage.reload());
  const state = SKILL_STATES[skill.status];
  const facts = {
    State: <Badge tone={state.tone}>{state.label}</Badge>,
    Chosen: howChosen(skill),
    Triggers: <code>{[...new Set([...skill.triggers, `/${skill.id}`])].join(", ")}</code>,
    Tags: skill.tags.join(", "),
    Version: skill.version,
    Use: usage.value && describeUse(usage.value),
    From: detail && <Provenance skill={skill} />,
    File: <span className="small">{skill.path}</span>,
  };
  return (
    <>
      <Facts facts={facts} />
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
            <code>{name}</code> is missing. <Sentence text={reason} />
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

function Instructions({ detail: { instructions, rules } }: { detail: SkillDetail }): ReactNode {
  return (
    <>
      <Markdown text={instructions} />
      {rules.length > 0 && (
        <Section title="Rules">
          <Markdown text={rules.map((rule) => `- ${rule}`).join("\n")} />
        </Section>
      )}
    </>
  );
}
