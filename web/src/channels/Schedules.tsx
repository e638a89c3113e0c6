import { Clock } from "lucide-react";
import { type ReactNode, useId, useState } from "react";
import { Link } from "wouter";
import { api, path } from "../api/client";
import type { ScheduleInfo } from "../api/types.gen";
import { changeSchedules } from "../settings/config";
import { Adder, AgentField, DestinationField, Item, Remove, TextField } from "../settings/parts";
import { isActive } from "../state/run";
import { useEvents, useLive } from "../state/store";
import { Button } from "../ui/Button";
import { Failure, Field } from "../ui/basics";
import { ago, dateAndTime } from "../ui/format";
import { KindIcon } from "../ui/kinds";
import { Section } from "../ui/Panel";
import { useLoaded, useTask } from "../ui/requests";
import { STATUSES, StatusIcon } from "../ui/status";

const RELOAD_ON = [
  "schedules.changed",
  "snapshot",
  "run.started",
  "run.waiting",
  "run.resumed",
  "run.finished",
];
const QUIET_MS = 50;

export function Schedules(): ReactNode {
  const { value, error, reload } = useLoaded("schedules", api.schedules, QUIET_MS);
  useEvents(({ type }) => RELOAD_ON.includes(type) && reload());
  return (
    <Section title="Schedules">
      {value?.schedules.length === 0 && (
        <p className="muted">Run a skill or a pipeline at set times, such as a digest each morning.</p>
      )}
      <Failure error={error} />
      <ul className="items">
        {value?.schedules.map((schedule) => (
          <Schedule key={schedule.name} info={schedule} />
        ))}
      </ul>
      <Adder title="Add a schedule" onAdd={add}>
        <Fields />
      </Adder>
    </Section>
  );
}

function add({ kind = "skill", target = "", ...schedule }: Record<string, string>): Promise<void> {
  return changeSchedules((all) => [...all, { ...schedule, [kind]: target }]);
}

function Fields(): ReactNode {
  const [kind, setKind] = useState("skill");
  const targets = useLive((state) => (kind === "skill" ? state.skills : state.pipelines));
  const suggestions = useId();
  return (
    <>
      <TextField label="Name" name="name" required placeholder="morning-digest" />
      <TextField label="When" name="schedule" required placeholder="0 8 * * 1-5, @daily or @every 5m" />
      <Field label="Runs">
        <select className="input" name="kind" value={kind} onChange={(event) => setKind(event.target.value)}>
          <option value="skill">A skill</option>
          <option value="pipeline">A pipeline</option>
        </select>
      </Field>
      <TextField label={kind === "skill" ? "Skill" : "Pipeline"} name="target" required list={suggestions} />
      <datalist id={suggestions}>
        {[...targets.keys()].map((id) => (
          <option key={id}>{id}</option>
        ))}
      </datalist>
      <TextField label="Message" name="message" placeholder="Which schedule fired, and when" />
      <TextField
        label="Time zone"
        name="timezone"
        defaultValue={Intl.DateTimeFormat().resolvedOptions().timeZone}
      />
      <AgentField />
      <DestinationField />
    </>
  );
}

function Schedule({ info }: { info: ScheduleInfo }): ReactNode {
  const { name, schedule, timezone, enabled, skill, pipeline, channel, next, last, problem } = info;
  const task = useTask();
  const toggle = (): Promise<void> =>
    changeSchedules((all) =>
      all.map((entry) => (entry.name === name ? { ...entry, enabled: !enabled } : entry)),
    );
  const target = skill ?? pipeline;
  const detail = (
    <>
      <p>
        <code>{schedule}</code> in {timezone}
        {target && ` · runs ${target}`}
        {channel && ` · sends to ${channel}`}
      </p>
      <p>{enabled ? next !== null && `Next: ${dateAndTime(next)}` : "Paused"}</p>
      {last && (
        <Link href={path`/runs/${last.id}`} className="row last-run">
          <StatusIcon status={last.status} />
          <span className="truncate">
            {STATUSES[last.status].label}, {ago(last.updated_at)}
            {(last.error ?? last.output) && `: ${(last.error ?? last.output)?.slice(0, 200)}`}
          </span>
        </Link>
      )}
    </>
  );
  return (
    <Item
      icon={<KindIcon kind="channel" icon={Clock} tone={enabled ? undefined : "neutral"} />}
      title={name}
      detail={detail}
      problem={task.error ?? problem}
    >
      <Button
        compact
        disabled={task.busy || (last !== null && isActive(last))}
        onClick={() => task.run(() => api.runSchedule(name))}
      >
        Run now
      </Button>
      <Button compact disabled={task.busy} onClick={() => task.run(toggle)}>
        {enabled ? "Pause" : "Turn on"}
      </Button>
      <Remove
        name={name}
        onConfirm={() => changeSchedules((all) => all.filter((entry) => entry.name !== name))}
      >
        Its entry leaves config.yaml. Its runs stay.
      </Remove>
    </Item>
  );
}
