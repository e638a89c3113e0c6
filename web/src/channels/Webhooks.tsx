import { Webhook } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../api/client";
import { changeConfig, withEntry, withoutEntry } from "../settings/config";
import { Adder, AgentField, DestinationField, Item, Remove, ShownOnce, TextField } from "../settings/parts";
import { useEvents, useLive } from "../state/store";
import { Failure, Field } from "../ui/basics";
import { CopyButton } from "../ui/Code";
import { randomId } from "../ui/format";
import { KindIcon } from "../ui/kinds";
import { Section } from "../ui/Panel";
import { useLoaded } from "../ui/requests";

const RELOAD_ON = ["schedules.changed", "pipeline.changed", "pipeline.removed", "snapshot"];

export function Webhooks(): ReactNode {
  const { value, error, reload } = useLoaded("webhooks", api.webhooks);
  useEvents(({ type }) => RELOAD_ON.includes(type) && reload());
  const pipelines = useLive((state) => state.pipelines);
  const [created, setCreated] = useState<{ name: string; secret: string }>();

  async function add({ name = "", ...hook }: Record<string, string>): Promise<void> {
    const secret = randomId() + randomId();
    await changeConfig((config) => withEntry(config, "webhooks", name, { ...hook, secret }));
    setCreated({ name, secret });
  }

  return (
    <Section title="Webhooks">
      {value?.webhooks.length === 0 && (
        <p className="muted">Let another service start a pipeline with a POST request.</p>
      )}
      <Failure error={error} />
      <ul className="items">
        {value?.webhooks.map(({ name, path, pipeline, channel, problem }) => (
          <Item
            key={name}
            icon={<KindIcon kind="channel" icon={Webhook} />}
            title={name}
            detail={
              <>
                <code>POST {path}</code> · runs {pipeline}
                {channel && ` · sends to ${channel}`}
              </>
            }
            problem={problem}
          >
            <CopyButton text={location.origin + path} label="Copy its address" />
            <Remove
              name={name}
              onConfirm={() => changeConfig((config) => withoutEntry(config, "webhooks", name))}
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
      <Adder title="Add a webhook" onAdd={add}>
        <TextField label="Name" name="name" required placeholder="deploy" />
        <Field label="Pipeline">
          <select className="input" name="pipeline" required>
            {[...pipelines.keys()].map((id) => (
              <option key={id}>{id}</option>
            ))}
          </select>
        </Field>
        <AgentField />
        <DestinationField />
      </Adder>
    </Section>
  );
}
