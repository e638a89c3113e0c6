import type { NodeProps } from "@xyflow/react";
import { FileX, FlaskConical } from "lucide-react";
import { memo, type ReactNode } from "react";
import type { SkillInfo } from "../api/types.gen";
import { SEARCH_TOOL, SetUpLink } from "../settings/SetUpLink";
import { describeGroup, groupsOf, SKILL_STATES, triggerOf, usableTools } from "../skills/describe";
import { useLacking } from "../skills/lacking";
import { useLive } from "../state/store";
import { Badge } from "../ui/basics";
import { withLine } from "../ui/Diagnostics";
import { count, fileName } from "../ui/format";
import { KindIcon, type Tone } from "../ui/kinds";
import { StatusBadge } from "../ui/status";
import { type Card, useBoard } from "./board";
import { lengthsOf } from "./fit";
import { useHighlights } from "./highlights";
import { LIGHT_TONES, NodeShell, useDetail, useMark } from "./NodeShell";
import { type Mark, REFUSED } from "./trace";

/** A skill, or a file that never loaded. */
export const CardNode = memo(function CardNode({ id }: NodeProps): ReactNode {
  const card = useBoard((board) => board.cards.get(id));
  const mark = useMark(id);
  const likely = useHighlights(({ likely }) => (card?.skill ? likely.indexOf(card.skill.id) : -1));
  const dimmed = useHighlights(({ matches }) => matches !== null && !matches.has(id));
  const whole = useDetail() === "cards";
  if (!card) return null;
  const { skill, change } = card;
  const name = skill?.name ?? fileName(card.path);
  return (
    <NodeShell
      id={id}
      className="skill-card"
      data-state={skill?.status ?? "broken"}
      data-change={change}
      data-likely={likely < 0 ? undefined : likely === 0 ? "first" : "other"}
      data-dimmed={dimmed || undefined}
    >
      {/* A new element for each version, so that every save flashes. */}
      {(change === "added" || change === "modified") && <span key={skill?.hash} className="flash" />}
      {whole ? (
        <Contents card={card} name={name} mark={mark} />
      ) : (
        <span className="card-name" style={lengthsOf(name)}>
          {name}
        </span>
      )}
    </NodeShell>
  );
});

function Contents({ card, name, mark }: { card: Card; name: string; mark: Mark | undefined }): ReactNode {
  const { skill } = card;
  const lacking = useLacking((all) => all.get(card.path)?.names);
  const note = noteOf(card, mark, lacking);
  return (
    <>
      <div className="row">
        {skill ? <KindIcon kind="skill" /> : <KindIcon kind="skill" icon={FileX} tone="danger" />}
        <strong className="truncate" title={name}>
          {name}
        </strong>
        {skill && showsTrigger(skill) && (
          <code className="card-trigger truncate" title={skill.triggers.join("\n")}>
            {triggerOf(skill)}
          </code>
        )}
      </div>
      <div className="card-text">
        {skill && (
          <p className={note ? "truncate muted" : "clamp muted"}>{skill.description || "No description"}</p>
        )}
        {note && (
          <p className="clamp toned card-note" data-tone={note.tone} title={`${note.text}${note.why ?? ""}`}>
            {note.text}
            {note.tool === SEARCH_TOOL ? (
              <SetUpLink tool={note.tool} />
            ) : (
              <span className="muted">{note.why}</span>
            )}
          </p>
        )}
      </div>
      <div className="row card-foot">
        <div className="card-tools">{skill && <Tools skill={skill} />}</div>
        {skill && <FailingTests id={skill.id} />}
        <CardState skill={skill} mark={mark} />
      </div>
    </>
  );
}

/** A trigger that only repeats a long name would crowd that name out. */
function showsTrigger(skill: SkillInfo): boolean {
  return triggerOf(skill) !== `/${skill.id}` || skill.id.length <= 12;
}

/** A card has room for one note: that of a run, else a load error, else what it needs, else a missing tool. */
function noteOf(
  { error, skill }: Card,
  mark: Mark | undefined,
  lacking: string[] | undefined,
): { text: string; why?: string; tool?: string; tone: Tone } | undefined {
  if (mark?.note)
    return { text: mark.note, tone: mark.note.startsWith(REFUSED) ? "danger" : LIGHT_TONES[mark.light] };
  if (error) return { text: withLine(error), tone: "danger" };
  if (lacking) return { text: `Needs ${lacking.join(", ")}`, tone: "warn" };
  const [missing] = skill?.missing_tools ?? [];
  return (
    missing && { text: `Lacks ${missing.name}. `, why: missing.reason, tool: missing.name, tone: "warn" }
  );
}

function Tools({ skill }: { skill: SkillInfo }): ReactNode {
  const tools = useLive((state) => state.tools);
  if (skill.tools === null) return <Badge tone="tool">All tools</Badge>;
  const reach = usableTools(skill, tools);
  if (reach.length === 0) return <Badge>No tools</Badge>;
  const groups = groupsOf(reach);
  return groups.map((group) => {
    const { label, icon: Icon } = describeGroup(group);
    const names = reach.filter((tool) => tool.group === group).map(({ name }) => name);
    return (
      <span key={group} className="badge" data-tone="tool" title={`${label}: ${names.join(", ")}`}>
        <Icon />
        <span className={groups.length > 2 ? "visually-hidden" : undefined}>{label}</span>
      </span>
    );
  });
}

function FailingTests({ id }: { id: string }): ReactNode {
  const misses = useLive((state) => state.tests.get(id)?.misses.length ?? 0);
  if (misses === 0) return null;
  return (
    <Badge tone="warn" icon={FlaskConical} title={count(misses, "failing routing test")}>
      {misses} failing
    </Badge>
  );
}

function CardState({ skill, mark }: { skill: SkillInfo | undefined; mark: Mark | undefined }): ReactNode {
  if (!skill) return <Badge tone="danger">Did not load</Badge>;
  if (mark && mark.light !== "used" && mark.light !== "refused") return <StatusBadge status={mark.light} />;
  const { label, tone } = SKILL_STATES[skill.status];
  if (skill.status !== "ready") return <Badge tone={tone}>{label}</Badge>;
  return (
    <span className="card-ready" data-tone={tone}>
      {label}
    </span>
  );
}
