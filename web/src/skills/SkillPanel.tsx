// The inspector: everything about one skill.

import { MessageSquare, Pencil, TextCursorInput, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { useShallow } from "zustand/react/shallow";
import { api, path } from "../api/client";
import type { SkillDetail, SkillInfo } from "../api/types.gen";
import { ApprovalCard } from "../approvals/ApprovalCard";
import { addressToSkill } from "../chat/draft";
import { BrokenDependents, FormerNameDependents } from "../history/BrokenDependents";
import { DeleteDialog } from "../history/DeleteDialog";
import type { Subject } from "../history/Dependents";
import { History } from "../history/History";
import { RenameDialog } from "../history/RenameDialog";
import { RunList } from "../runs/RunList";
import { useResource } from "../state/cache";
import { useDraft } from "../state/drafts";
import { DEFAULT_AGENT, ownerOf } from "../state/reducer";
import { useLive, useSkill } from "../state/store";
import { Button, IconButton } from "../ui/Button";
import { Failure, Notice } from "../ui/basics";
import { Code } from "../ui/Code";
import { Diagnostics } from "../ui/Diagnostics";
import { KindIcon } from "../ui/kinds";
import { Markdown } from "../ui/Markdown";
import { Panel, Section } from "../ui/Panel";
import { useTask } from "../ui/requests";
import { type Edit, editKey, moveEdit } from "./drafts";
import { OpenInEditor } from "./OpenInEditor";
import { Overview } from "./Overview";
import { setupRunOf } from "./SetupRun";
import { UnsavedEdits } from "./UnsavedEdits";

const TABS = ["Overview", "Instructions", "Source", "Runs", "History"] as const;

export default function SkillPanel({ id }: { id: string }): ReactNode {
  const skill = useSkill(id);
  const line = useLive((state) => skill && state.diagnostics.get(skill.path)?.[0]?.line);
  // One panel for both, because a new one would take the focus when the file comes or goes.
  return (
    <Panel
      title={skill?.name ?? id}
      icon={<KindIcon kind="skill" />}
      actions={skill && <OpenInEditor path={skill.path} line={line} />}
    >
      {skill ? <Inspector skill={skill} /> : <Missing id={id} />}
    </Panel>
  );
}

function Missing({ id }: { id: string }): ReactNode {
  return (
    <>
      <Notice tone="neutral">
        <strong>No such skill.</strong> Its file was removed or renamed, or it did not load. See{" "}
        <Link href="/problems">Problems</Link>.
      </Notice>
      <BrokenDependents subject={{ kind: "skill", id }} />
      <UnsavedEdits of={id} />
      <Section title="History">
        <History kind="skill" id={id} />
      </Section>
    </>
  );
}

function Inspector({ skill }: { skill: SkillInfo }): ReactNode {
  const { id } = skill;
  const [tab, setTab] = useState<(typeof TABS)[number]>("Overview");
  const [deleting, setDeleting] = useState(false);
  const [renaming, setRenaming] = useState(false);
  const agent = useLive((state) => ownerOf(state, id));
  const { value: detail, error } = useResource("skill", { id, agent });
  const diagnostics = useLive((state) => state.diagnostics.get(skill.path)) ?? [];
  // The overview shows that run's questions with the run.
  const setup = useLive((state) => (tab === "Overview" ? setupRunOf(state, { id, agent })?.id : undefined));
  const approvals = useLive(
    useShallow((state) =>
      [...state.approvals.values()].filter(({ skill, run }) => skill === id && run !== setup),
    ),
  );
  const [edit] = useDraft<Edit>(editKey(skill.path));
  const task = useTask();
  const disabled = skill.status === "disabled";
  const subject: Subject = { kind: "skill", id, agent };

  async function rename(name: string, relink: boolean): Promise<string> {
    const renamed = await api.renameSkill({ id, agent }, { name, relink });
    moveEdit(skill.path, renamed);
    navigate(path`/skills/${renamed.id}`, { replace: true });
    return renamed.id;
  }

  return (
    <>
      <div className="stack">
        <p className="verbatim">{skill.description}</p>
        <div className="wrap">
          <Button icon={MessageSquare} disabled={disabled} onClick={() => addressToSkill(skill)}>
            Use
          </Button>
          <Link href={path`/skills/${id}/edit`} className="button">
            <Pencil />
            Edit
          </Link>
          <Button onClick={() => task.run(() => api.enableSkill({ id, agent }, disabled))}>
            {disabled ? "Enable" : "Disable"}
          </Button>
          <span className="grow" />
          <IconButton icon={TextCursorInput} label="Rename the skill" onClick={() => setRenaming(true)} />
          <IconButton icon={Trash2} label="Delete the skill" onClick={() => setDeleting(true)} />
        </div>
        {edit && (
          <p className="small muted">
            You have <Link href={path`/skills/${id}/edit`}>unsaved changes</Link>.
          </p>
        )}
        <Failure error={task.error ?? error} />
        <Diagnostics diagnostics={diagnostics} />
        <FormerNameDependents subject={subject} />
        {skill.status === "stale" && (
          <p className="small muted">The last valid version stays in use until the file is mended.</p>
        )}
        {approvals.map((approval) => (
          <ApprovalCard key={approval.id} approval={approval} />
        ))}
      </div>
      <div className="segmented fill">
        {TABS.map((name) => (
          <button type="button" key={name} aria-pressed={name === tab} onClick={() => setTab(name)}>
            {name}
          </button>
        ))}
      </div>
      {tab === "Overview" && <Overview skill={skill} agent={agent} detail={detail} />}
      {tab === "Instructions" && detail && <Instructions detail={detail} />}
      {tab === "Source" && detail && (
        <Code text={detail.content} language={/\.ya?ml$/i.test(skill.path) ? "yaml" : "markdown"} />
      )}
      {tab === "Runs" && <RunList filter={{ skill: id }} />}
      {tab === "History" && <History kind="skill" id={id} agent={agent ?? DEFAULT_AGENT} />}
      {renaming && (
        <RenameDialog
          subject={subject}
          name={skill.name}
          onRename={rename}
          onClose={() => setRenaming(false)}
        />
      )}
      {deleting && (
        <DeleteDialog
          subject={subject}
          name={skill.name}
          onDelete={(relink) => api.deleteSkill({ id, agent }, relink).then(() => navigate("/"))}
          onClose={() => setDeleting(false)}
        >
          This removes {skill.path} from the disk. You can undo that, also later under Changes.
        </DeleteDialog>
      )}
    </>
  );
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
