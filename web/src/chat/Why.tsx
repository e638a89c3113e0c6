// Why a message went where it went, why not elsewhere, and how to teach it better.

import { type ReactNode, useState } from "react";
import { api } from "../api/client";
import type { Routing, SkillInfo } from "../api/types.gen";
import { SkillPicker } from "../skills/SkillPicker";
import { ownerOf } from "../state/reducer";
import type { RunView } from "../state/run";
import { useLive } from "../state/store";
import { Button } from "../ui/Button";
import { Badge, Failure, Notice } from "../ui/basics";
import { Dialog } from "../ui/Dialog";
import { count } from "../ui/format";
import { Meter } from "../ui/Meter";
import { useTask } from "../ui/requests";

const SHOWN_CANDIDATES = 5;

export function Why({ run, routing }: { run: RunView; routing: Routing }): ReactNode {
  const [picking, setPicking] = useState<"why-not" | "teach">();
  const [answer, setAnswer] = useState<{
    skill: SkillInfo;
    text: string;
    teachable: boolean;
    taught: boolean;
  }>();
  const [all, setAll] = useState(false);
  const task = useTask();
  const ranked = routing.shortlist.toSorted((a, b) => b.score - a.score);
  const best = ranked[0]?.score ?? 0;
  const shown = ranked.filter(
    ({ id }, place) => all || place < SHOWN_CANDIDATES || routing.skills.includes(id),
  );
  const unlisted = routing.skills.filter((id) => !ranked.some((candidate) => candidate.id === id));

  const explain = (skill: SkillInfo): Promise<void> =>
    task.run(async () => {
      const { reason, chosen } = await api.explain(run.id, skill.id);
      setAnswer({ skill, text: reason, teachable: !chosen && run.message !== "", taught: false });
    });
  const teach = (skill: SkillInfo): Promise<void> =>
    task.run(async () => {
      const agent = ownerOf(useLive.getState(), skill.id);
      await api.addExample({ id: skill.id, agent }, { message: run.message });
      setAnswer({
        skill,
        text: "This message is now one of the examples in its file.",
        teachable: false,
        taught: true,
      });
    });

  return (
    <section className="why stack" aria-label="Why this skill">
      <p>{routing.reason}</p>
      {routing.trigger && (
        <p className="muted">
          Trigger: <code>{routing.trigger}</code>
        </p>
      )}
      {/* A catalogue that fits the prompt is shown to the model whole, and is not ranked. */}
      {ranked.length > 0 && best === 0 && (
        <p className="muted">
          It saw every skill that it may choose: {ranked.map(({ id }) => id).join(", ")}.
        </p>
      )}
      {best > 0 && (
        <ol className="candidates" aria-label="Shortlist">
          {shown.map(({ id, score, words, reason }) => (
            <li key={id} title={reason}>
              <span className="row">
                <span className="truncate">{id}</span>
                {routing.skills.includes(id) && <Badge tone="accent">chosen</Badge>}
              </span>
              <Meter to={score / best} tone={routing.skills.includes(id) ? "accent" : "neutral"} />
              <span className="muted">{score.toFixed(2)}</span>
              {words.length > 0 && (
                <span className="muted candidate-words truncate">Matches: {words.join(", ")}</span>
              )}
            </li>
          ))}
        </ol>
      )}
      {best > 0 && shown.length < ranked.length && (
        <Button variant="ghost" compact onClick={() => setAll(true)}>
          Show all {ranked.length} that the model saw
        </Button>
      )}
      {ranked.length > 0 &&
        unlisted.map((id) => (
          <p key={id} className="wrap">
            {id}
            <Badge tone="accent">chosen</Badge>
            <span className="muted">It was not on the shortlist.</span>
          </p>
        ))}
      {routing.left_out > 0 && (
        <p className="muted">The model could search {count(routing.left_out, "more skill")}.</p>
      )}
      {answer && (
        <Notice tone={answer.taught ? "ok" : "neutral"}>
          <strong>{answer.skill.name}: </strong>
          {answer.text}
        </Notice>
      )}
      <Failure error={task.error} />
      <div className="wrap">
        <Button compact onClick={() => setPicking("why-not")}>
          Why not …?
        </Button>
        <Button
          compact
          disabled={task.busy}
          onClick={() => (answer?.teachable ? teach(answer.skill) : setPicking("teach"))}
        >
          This should have gone to {answer?.teachable ? answer.skill.name : "…"}
        </Button>
      </div>
      {picking && (
        <Dialog
          title={picking === "teach" ? "This should have gone to …" : "Why not …?"}
          onClose={() => setPicking(undefined)}
        >
          {picking === "teach" && (
            <p className="muted">The message is added to the examples in that skill's file.</p>
          )}
          <SkillPicker
            onPick={(skill) => {
              setPicking(undefined);
              void (picking === "teach" ? teach : explain)(skill);
            }}
          />
        </Dialog>
      )}
    </section>
  );
}
