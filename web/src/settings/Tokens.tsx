import { KeyRound } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../api/client";
import type { CreatedToken, Scope } from "../api/types.gen";
import { useResource } from "../state/cache";
import { Failure } from "../ui/basics";
import { ago } from "../ui/format";
import { KindIcon } from "../ui/kinds";
import { Section } from "../ui/Panel";
import { AddForm, CheckField, TextField, TICKED } from "./EntryForm";
import { Item, Remove, ShownOnce } from "./ListItem";

const SCOPES: { scope: Scope; allows: string }[] = [
  { scope: "read", allows: "see skills, runs and conversations" },
  { scope: "chat", allows: "start, stop and resume runs" },
  { scope: "manage", allows: "change skills, pipelines and directives" },
  { scope: "approve", allows: "answer approvals" },
];

export function Tokens(): ReactNode {
  const { value, error, reload } = useResource("tokens");
  const [created, setCreated] = useState<CreatedToken>();

  async function create(values: Record<string, string>): Promise<void> {
    const scopes = SCOPES.map(({ scope }) => scope).filter((scope) => values[scope]);
    setCreated(await api.createToken({ name: values.name ?? "", scopes }).finally(reload));
  }

  async function revoke(name: string): Promise<void> {
    await api.revokeToken(name).finally(reload);
    if (created?.name === name) setCreated(undefined);
  }

  return (
    <Section title="API tokens">
      <p className="muted">
        A program sends its token as <code>Authorization: Bearer TOKEN</code>. OpenAI clients use{" "}
        <code className="verbatim">{location.origin}/v1</code>, and MCP clients{" "}
        <code className="verbatim">{location.origin}/mcp</code>.
      </p>
      <Failure error={error} />
      <ul className="items">
        {value?.tokens.map(({ name, scopes, created_at }) => (
          <Item
            key={name}
            icon={<KindIcon kind="channel" icon={KeyRound} />}
            title={name}
            detail={`${scopes.join(", ")} · created ${ago(created_at)}`}
          >
            <Remove name={name} action="Revoke" onConfirm={() => revoke(name)}>
              Programs that use it are turned away, and their open connections are closed.
            </Remove>
          </Item>
        ))}
      </ul>
      {created && <ShownOnce secret={created.token}>This is the token {created.name}.</ShownOnce>}
      <AddForm title="Add a token" initial={{ read: TICKED, chat: TICKED }} onAdd={create}>
        <TextField label="Name" name="name" required placeholder="The program that gets it" />
        <fieldset className="field whole-width">
          <legend className="field-label">Scopes</legend>
          {SCOPES.map(({ scope, allows }) => (
            <CheckField key={scope} name={scope}>
              {scope} <span className="muted">to {allows}</span>
            </CheckField>
          ))}
        </fieldset>
      </AddForm>
    </Section>
  );
}
