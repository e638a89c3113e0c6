// Telegram and Discord bots, and the people who may talk to them.

import { UserRound } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../api/client";
import type { Access, Person } from "../api/types.gen";
import {
  changeConfig,
  changeEntry,
  type Table,
  tableAt,
  useConfig,
  valuesOf,
  withChanges,
  withEntry,
  withoutEntry,
} from "../settings/config";
import { AddForm, AgentField, ChoiceField, TextField, useField, type Values } from "../settings/EntryForm";
import { type EditForm, Item, Remove } from "../settings/ListItem";
import { useResource } from "../state/cache";
import { DEFAULT_AGENT } from "../state/reducer";
import { useLive } from "../state/store";
import { Button } from "../ui/Button";
import { Badge, Failure } from "../ui/basics";
import { ago, showInvisible } from "../ui/format";
import { KindIcon } from "../ui/kinds";
import { Section } from "../ui/Panel";
import { useTask } from "../ui/requests";
import { describeChannel } from "./describe";

function addBot({ name, kind = "", ...bot }: Values): Promise<void> {
  return changeConfig((config) => withEntry(config, "channels", name ?? kind, { kind, ...bot }));
}

function editFormOf(id: string, name: string, entry: Table): EditForm {
  const initial = valuesOf(entry, ["agent", "api_url"]);
  return {
    key: `bot.${id}`,
    name,
    initial,
    onSave: (changes) =>
      changeEntry("channels", id, (bot) =>
        withChanges(bot, changes.token ? { ...changes, token_env: "" } : changes),
      ),
    fields: <BotFields savedAddress={initial.api_url} />,
  };
}

/** `savedAddress` is given for a bot that has a token already, which is sent nowhere else. */
function BotFields({ savedAddress }: { savedAddress?: string }): ReactNode {
  const [address] = useField("api_url");
  const keepsToken = savedAddress === address.trim();
  const needed =
    savedAddress === undefined
      ? "From Telegram's @BotFather, or Discord's developer portal. It is saved in config.yaml."
      : "The saved token is not sent to another address. Enter it again.";
  return (
    <>
      <div className="whole-width">
        <TextField
          label="Bot token"
          name="token"
          type="password"
          required={!keepsToken}
          pattern=".*\S.*"
          hint={keepsToken ? "Leave it empty to keep the saved token." : needed}
        />
      </div>
      <AgentField />
      <TextField label="API address" name="api_url" type="url" placeholder="The service's usual one" />
    </>
  );
}

export function Channels(): ReactNode {
  const config = useConfig();
  const bots = useLive((state) => state.channels).filter((channel) => channel.bot);
  return (
    <>
      <Section title="Bots">
        <p className="muted">
          Talk to your skills from Telegram or Discord. A bot ignores everyone until you pair them.
        </p>
        <Failure error={config.error} />
        <ul className="items">
          {bots.map((channel) => {
            const { id, label, problem, bot } = channel;
            const { icon, state } = describeChannel(channel);
            return (
              <Item
                key={id}
                icon={<KindIcon kind="channel" icon={icon} tone={problem ? "warn" : undefined} />}
                title={label}
                detail={[!problem && state, bot?.agent !== DEFAULT_AGENT && `speaks as ${bot?.agent}`]
                  .filter(Boolean)
                  .join(" · ")}
                problem={problem}
                editing={
                  config.value && editFormOf(id, label, tableAt(tableAt(config.value, "channels"), id))
                }
              >
                <Remove
                  name={label}
                  onConfirm={() => changeConfig((config) => withoutEntry(config, "channels", id))}
                >
                  The bot disconnects, and its entry leaves config.yaml. Its conversations stay.
                </Remove>
              </Item>
            );
          })}
        </ul>
        <AddForm title="Add a bot" initial={{ kind: "telegram" }} onAdd={addBot}>
          <ChoiceField label="Service" name="kind" choices={{ telegram: "Telegram", discord: "Discord" }} />
          <TextField label="Name" name="name" placeholder="Needed only for a second bot" />
          <BotFields />
        </AddForm>
      </Section>
      {bots.length > 0 && <People />}
    </>
  );
}

const ACCESS: Record<Access, ReactNode> = {
  requested: <Badge tone="warn">Asks to pair</Badge>,
  paired: <Badge tone="ok">Paired</Badge>,
  listed: <Badge>Listed in config.yaml</Badge>,
};

function People(): ReactNode {
  const { value, error, reload } = useResource("people");
  const task = useTask();
  const button = (label: string, change: () => Promise<void>): ReactNode => (
    <Button compact disabled={task.busy} onClick={() => task.run(() => change().then(reload))}>
      {label}
    </Button>
  );
  const about = ({ channel, id, since }: Person): string =>
    [`id ${id} on ${channel}`, since && ago(since)].filter(Boolean).join(" · ");
  return (
    <Section title="People">
      <p className="muted">
        Whoever writes to a bot shows here. A paired person can run skills and approve their calls. Anyone can
        take any name, so check the id.
      </p>
      <Failure error={task.error ?? error} />
      <ul className="items">
        {value?.people.map((person) => (
          <Item
            key={`${person.channel} ${person.id}`}
            icon={<KindIcon kind="channel" icon={UserRound} tone="neutral" />}
            title={showInvisible(person.name ?? person.id)}
            detail={about(person)}
          >
            {ACCESS[person.access]}
            {person.access === "requested" && button("Pair", () => api.pair(person))}
            {person.access !== "listed" &&
              button(person.access === "paired" ? "Unpair" : "Dismiss", () => api.unpair(person))}
          </Item>
        ))}
      </ul>
    </Section>
  );
}
