import { Webhook } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { WebhookInfo } from "../api/types.gen";
import { changeConfig, changeEntry, withChanges, withEntry, withoutEntry } from "../settings/config";
import {
  AddForm,
  AgentField,
  CheckField,
  ChoiceField,
  choicesOf,
  DestinationField,
  TextField,
  type Values,
} from "../settings/EntryForm";
import { type EditForm, Item, Remove, ShownOnce } from "../settings/ListItem";
import { useResource } from "../state/cache";
import { useLive } from "../state/store";
import { Failure } from "../ui/basics";
import { CopyButton } from "../ui/Code";
import { randomId } from "../ui/format";
import { KindIcon } from "../ui/kinds";
import { Section } from "../ui/Panel";
import { LastRun } from "./LastRun";

const newSecret = (): string => randomId() + randomId();

export function Webhooks(): ReactNode {
  const { value, error } = useResource("webhooks");
  const pipelines = [...useLive((state) => state.pipelines).keys()];
  const [created, setCreated] = useState<{ name: string; secret: string }>();
  const fields = (
    <>
      <ChoiceField label="Pipeline" name="pipeline" choices={choicesOf(pipelines)} />
      <AgentField />
      <DestinationField />
    </>
  );

  async function add({ name = "", ...hook }: Values): Promise<void> {
    if (!hook.pipeline) throw new Error("A webhook starts a pipeline. Make one first.");
    const secret = newSecret();
    await changeConfig((config) => withEntry(config, "webhooks", name, { ...hook, secret }));
    setCreated({ name, secret });
  }

  async function save(name: string, { renew, ...changes }: Values): Promise<void> {
    const secret = newSecret();
    await changeEntry("webhooks", name, (hook) =>
      withChanges(hook, renew ? { ...changes, secret, secret_env: "" } : changes),
    );
    if (renew) setCreated({ name, secret });
  }

  const editFormOf = ({ name, pipeline, agent, channel }: WebhookInfo): EditForm => ({
    key: `webhook.${name}`,
    name,
    initial: { pipeline, agent, channel: channel ?? "" },
    onSave: (changes) => save(name, changes),
    fields: (
      <>
        {fields}
        <CheckField name="renew">Make a new secret. The old one stops working.</CheckField>
      </>
    ),
  });

  return (
    <Section title="Webhooks">
      {value?.webhooks.length === 0 && (
        <p className="muted">Let another service start a pipeline with a POST request.</p>
      )}
      <Failure error={error} />
      <ul className="items">
        {value?.webhooks.map((hook) => (
          <Item
            key={hook.name}
            icon={<KindIcon kind="channel" icon={Webhook} />}
            title={hook.name}
            detail={<Detail hook={hook} />}
            problem={hook.problem}
            editing={editFormOf(hook)}
          >
            <CopyButton text={location.origin + hook.path} label="Copy its address" />
            <Remove
              name={hook.name}
              onConfirm={() => changeConfig((config) => withoutEntry(config, "webhooks", hook.name))}
            >
              Its address stops working, and its entry leaves config.yaml.
            </Remove>
          </Item>
        ))}
      </ul>
      {created && value?.webhooks.some(({ name }) => name === created.name) && (
        <ShownOnce secret={created.secret}>
          Callers of {created.name} send this secret as <code>Authorization: Bearer SECRET</code>.
        </ShownOnce>
      )}
      <AddForm title="Add a webhook" initial={{ pipeline: pipelines[0] ?? "" }} onAdd={add}>
        <TextField label="Name" name="name" required placeholder="deploy" />
        {fields}
      </AddForm>
    </Section>
  );
}

function Detail({ hook: { path, pipeline, channel, last } }: { hook: WebhookInfo }): ReactNode {
  return (
    <>
      <p>
        <code>POST {path}</code> · runs {pipeline}
        {channel && ` · sends to ${channel}`}
      </p>
      {last ? <LastRun run={last} /> : <p>No runs yet</p>}
    </>
  );
}
