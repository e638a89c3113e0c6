// What a skill needs, and the ways to give it that: setting it up, and its keys.

import "../settings/settings.css";
import { KeyRound, PackagePlus, Plus } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { api, type SkillRef } from "../api/client";
import { EntryForm, type Form, TextField, useForm, useOpener } from "../settings/EntryForm";
import { Item, Remove } from "../settings/ListItem";
import { useResource } from "../state/cache";
import { isActive } from "../state/run";
import { useLive } from "../state/store";
import { Button } from "../ui/Button";
import { Failure, Notice } from "../ui/basics";
import { KindIcon } from "../ui/kinds";
import { Section } from "../ui/Panel";
import { useTask } from "../ui/requests";
import { noteNeeds } from "./lacking";
import { NeedList } from "./NeedList";
import { SetupRun, setupRunOf } from "./SetupRun";

/** It needs a `key` for each skill, or it would show the last one's needs while it loads. */
export function Needs({ id, agent, file }: SkillRef & { file: string }): ReactNode {
  const skill = { id, agent };
  const { value: report, error, reload } = useResource("skillNeeds", skill);
  const run = useLive((state) => setupRunOf(state, skill));
  const form = useForm(`key.${file}`);
  const task = useTask();
  useEffect(() => report && noteNeeds(file, { id, agent }, report), [file, id, agent, report]);

  const give = (name: string): ReactNode => (
    <Button compact aria-label={`Give ${name}`} disabled={form.open} onClick={() => form.set("name", name)}>
      Give
    </Button>
  );
  return (
    <>
      {(error || run || (report && report.needs.length + report.notes.length > 0)) && (
        <Section title="Needs">
          {report && <NeedList report={report} keyAction={give} />}
          {report?.can_set_up && (
            <div className="row">
              <Button
                variant="primary"
                icon={PackagePlus}
                aria-disabled={task.busy || (run && isActive(run))}
                onClick={() => (run && isActive(run)) || task.run(() => api.setUpSkill(skill))}
              >
                Set up
              </Button>
              <p className="small muted">Installs its packages in the sandbox, for this skill alone.</p>
            </div>
          )}
          <Failure error={task.error ?? error} />
          {run && <SetupRun run={run} />}
        </Section>
      )}
      <Keys skill={skill} form={form} onChange={reload} />
    </>
  );
}

type KeysProps = { skill: SkillRef; form: Form; onChange: () => Promise<void> };

function Keys({ skill, form, onChange }: KeysProps): ReactNode {
  const { value, error, reload } = useResource("skillKeys", skill);
  const [warning, setWarning] = useState<string>();
  const opener = useOpener();
  const { name = "", api_key: secret = "" } = form.changes;

  async function refresh(nextWarning?: string): Promise<void> {
    setWarning(nextWarning);
    await Promise.all([reload(), onChange()]);
  }

  return (
    <Section title="Keys">
      <Failure error={error} />
      <ul className="items" aria-label="Keys">
        {value?.keys.map((key) => (
          <Item key={key} icon={<KindIcon kind="skill" icon={KeyRound} />} title={<code>{key}</code>}>
            <Remove
              name={key}
              onConfirm={() =>
                api
                  .removeSkillKey(skill, key)
                  .then(() => refresh())
                  .then(opener.focus)
              }
            >
              The skill's commands no longer get it, and its value cannot be brought back.
            </Remove>
          </Item>
        ))}
      </ul>
      {warning && <Notice tone="warn">{warning}</Notice>}
      {form.open ? (
        <EntryForm
          title="Give a key"
          action={value?.keys.includes(name) ? "Replace" : "Save"}
          form={form}
          onSubmit={() =>
            api.setSkillKey(skill, name, { value: secret }).then((list) => refresh(list.warning))
          }
          onEnd={opener.focus}
        >
          <TextField label="Variable" name="name" required spellCheck={false} placeholder="SERVICE_API_KEY" />
          <TextField label="Value" name="api_key" type="password" required hint="It is never shown again." />
        </EntryForm>
      ) : (
        <div className="row">
          <Button ref={opener.ref} compact icon={Plus} onClick={form.begin}>
            Give a key
          </Button>
          <p className="small muted">Only this skill's commands get it.</p>
        </div>
      )}
    </Section>
  );
}
