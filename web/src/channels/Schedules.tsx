import { Clock } from "lucide-react";
import { type ReactNode, useId } from "react";
import { api } from "../api/client";
import type { ScheduleInfo } from "../api/types.gen";
import {
  changeSchedules,
  removedMeanwhile,
  schedulesIn,
  type Table,
  useConfig,
  valuesOf,
  withChanges,
} from "../settings/config";
import {
  AddForm,
  AgentField,
  AreaField,
  ChoiceField,
  DestinationField,
  TextField,
  useField,
  type Values,
} from "../settings/EntryForm";
import { type EditForm, Item, Remove } from "../settings/ListItem";
import { useResource } from "../state/cache";
import { isActive } from "../state/run";
import { useLive } from "../state/store";
import { Button } from "../ui/Button";
import { Failure } from "../ui/basics";
import { dateAndTime } from "../ui/format";
import { KindIcon } from "../ui/kinds";
import { Section } from "../ui/Panel";
import { useTask } from "../ui/requests";
import { LastRun } from "./LastRun";

const FIELDS = ["name", "schedule", "skill", "pipeline", "message", "timezone", "agent", "channel"];

export function Schedules(): ReactNode {
  const { value, error } = useResource("schedules");
  const config = useConfig();
  const entries = schedulesIn(config.value);
  const initial = { kind: "skill", timezone: Intl.DateTimeFormat().resolvedOptions().timeZone };
  return (
    <Section title="Schedules">
      {value?.schedules.length === 0 && (
        <p className="muted">Run a skill or a pipeline at set times, such as a digest each morning.</p>
      )}
      <Failure error={error ?? config.error} />
      <ul className="items">
        {value?.schedules.map((info) => (
          <Schedule key={info.name} info={info} entry={entries.find(({ name }) => name === info.name)} />
        ))}
      </ul>
      <AddForm
        title="Add a schedule"
        initial={initial}
        onAdd={(values) => changeSchedules((all) => [...all, withFormValues({}, values)])}
      >
        <Fields needsTarget />
      </AddForm>
    </Section>
  );
}

const kindOf = (entry: Table): string => (entry.pipeline ? "pipeline" : "skill");

/** The form holds both a skill and a pipeline, and `kind` says which of them counts. */
function withFormValues(entry: Table, { kind = kindOf(entry), ...changes }: Values): Table {
  return withChanges(entry, { ...changes, [kind === "skill" ? "pipeline" : "skill"]: "" });
}

function changeSchedule(name: string, change: (entry: Table) => Table): Promise<void> {
  return changeSchedules((all) => {
    if (!all.some((entry) => entry.name === name)) throw removedMeanwhile(name);
    return all.map((entry) => (entry.name === name ? change(entry) : entry));
  });
}

function editFormOf(name: string, entry: Table): EditForm {
  return {
    key: `schedule.${name}`,
    name,
    initial: { ...valuesOf(entry, FIELDS), kind: kindOf(entry) },
    onSave: (changes) => changeSchedule(name, (current) => withFormValues(current, changes)),
    // One that names nothing runs the skill with its trigger, or routes its message.
    fields: <Fields needsTarget={Boolean(entry.skill ?? entry.pipeline)} />,
  };
}

function Fields({ needsTarget }: { needsTarget: boolean }): ReactNode {
  const [kind] = useField("kind");
  const targets = useLive((state) => (kind === "skill" ? state.skills : state.pipelines));
  const suggestions = useId();
  return (
    <>
      <TextField label="Name" name="name" required placeholder="morning-digest" />
      <TextField label="When" name="schedule" required placeholder="0 8 * * 1-5, @daily or @every 5m" />
      <ChoiceField label="Runs" name="kind" choices={{ skill: "A skill", pipeline: "A pipeline" }} />
      <TextField
        label={kind === "skill" ? "Skill" : "Pipeline"}
        name={kind}
        required={needsTarget}
        list={suggestions}
      />
      <datalist id={suggestions}>
        {[...targets.keys()].map((id) => (
          <option key={id}>{id}</option>
        ))}
      </datalist>
      <AreaField label="Message" name="message" rows={2} placeholder="Which schedule fired, and when" />
      <TextField label="Time zone" name="timezone" placeholder="The server's" />
      <AgentField />
      <DestinationField />
    </>
  );
}

function Schedule({ info, entry }: { info: ScheduleInfo; entry: Table | undefined }): ReactNode {
  const { name, schedule, timezone, enabled, skill, pipeline, channel, next, last, problem } = info;
  const task = useTask();
  const toggle = (): Promise<void> => changeSchedule(name, (current) => ({ ...current, enabled: !enabled }));
  const target = skill ?? pipeline;
  const detail = (
    <>
      <p>
        <code>{schedule}</code> in {timezone}
        {target && ` · runs ${target}`}
        {channel && ` · sends to ${channel}`}
      </p>
      <p>{enabled ? next !== null && `Next: ${dateAndTime(next)}` : "Paused"}</p>
      {last && <LastRun run={last} />}
    </>
  );
  return (
    <Item
      icon={<KindIcon kind="channel" icon={Clock} tone={enabled ? undefined : "neutral"} />}
      title={name}
      detail={detail}
      problem={task.error ?? problem}
      editing={entry && editFormOf(name, entry)}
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
