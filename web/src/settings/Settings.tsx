import "./settings.css";
import { ShieldCheck } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { api } from "../api/client";
import type { Tier } from "../api/types.gen";
import { Channels } from "../channels/Channels";
import { Schedules } from "../channels/Schedules";
import { Webhooks } from "../channels/Webhooks";
import { EDITORS } from "../skills/OpenInEditor";
import { useLive } from "../state/store";
import { recall, remember } from "../state/stored";
import { Button } from "../ui/Button";
import { Empty, Failure, Field } from "../ui/basics";
import { Dialog } from "../ui/Dialog";
import { ago } from "../ui/format";
import { KindIcon } from "../ui/kinds";
import { Facts, Section } from "../ui/Panel";
import { useLoaded, useTask } from "../ui/requests";
import { changeConfig } from "./config";
import { Directives } from "./Directives";
import { Providers, StarterWarning } from "./Providers";
import { Tokens } from "./Tokens";
import { Tools } from "./Tools";
import { chooseTheme, THEMES } from "./theme";

const SECTIONS = [
  { id: "model", label: "Model", Content: Model },
  { id: "directives", label: "Directives", Content: Directives },
  { id: "approvals", label: "Permissions", Content: Permissions },
  { id: "tools", label: "Tools", Content: Tools },
  { id: "channels", label: "Channels", Content: Channels },
  { id: "schedules", label: "Schedules", Content: Automatic },
  { id: "tokens", label: "API tokens", Content: Tokens },
  { id: "general", label: "General", Content: General },
] as const;

export default function Settings({ section }: { section: string | undefined }): ReactNode {
  const current = SECTIONS.find(({ id }) => id === section) ?? SECTIONS[0];
  return (
    <Dialog title="Settings" wide onClose={() => navigate("/")}>
      <div className="settings">
        <nav aria-label="Settings">
          {SECTIONS.map(({ id, label }) => (
            <Link
              key={id}
              href={`/settings/${id}`}
              replace
              className="button ghost"
              aria-current={id === current.id ? "page" : undefined}
              data-autofocus={id === current.id || undefined}
            >
              {label}
            </Link>
          ))}
        </nav>
        <div className="settings-body">
          <current.Content />
        </div>
      </div>
    </Dialog>
  );
}

function Model(): ReactNode {
  const status = useLive((state) => state.status);
  return (
    <>
      <Section title="In use">
        <code className="verbatim">{status?.model}</code>
        {status?.starter && <StarterWarning />}
      </Section>
      <Providers />
    </>
  );
}

const TIERS: Record<Tier, string> = {
  restricted: "Restricted: models get only the tools that read.",
  supervised: "Supervised: a tool with effects waits for your approval.",
  autonomous: "Autonomous: tools with effects run without asking.",
};

function Permissions(): ReactNode {
  const tier = useLive((state) => state.status?.permissions);
  const { value, error, reload } = useLoaded("standing", api.standingApprovals);
  const task = useTask();
  return (
    <>
      <Section title="Tier">
        {Object.entries(TIERS).map(([permissions, text]) => (
          <label key={permissions} className="row">
            <input
              type="radio"
              name="tier"
              checked={permissions === tier}
              onChange={() => task.run(() => changeConfig((config) => ({ ...config, permissions })))}
            />
            {text}
          </label>
        ))}
      </Section>
      <Section title="Standing approvals">
        <Failure error={task.error ?? error} />
        <ul className="rows">
          {value?.standing.map(({ id, tool, skill, created_at }) => (
            <li key={id}>
              <KindIcon kind="tool" />
              <div className="grow">
                <code>{tool}</code>
                <p className="small muted">
                  {skill === null ? "In one conversation" : `Always for ${skill}`} · {ago(created_at)}
                </p>
              </div>
              <Button
                compact
                disabled={task.busy}
                onClick={() => task.run(() => api.revokeApproval(id).then(reload))}
              >
                Revoke
              </Button>
            </li>
          ))}
        </ul>
        {value?.standing.length === 0 && (
          <Empty icon={ShieldCheck} title="No standing approvals">
            <p>
              An approval for a whole conversation, or always for a skill, is listed here until you revoke it.
            </p>
          </Empty>
        )}
      </Section>
    </>
  );
}

function Automatic(): ReactNode {
  return (
    <>
      <Schedules />
      <Webhooks />
    </>
  );
}

const INDEX_STATES = {
  lexical: "By words",
  building: "By words, while the index is built",
  ready: "By words and by meaning",
};

function General(): ReactNode {
  const status = useLive((state) => state.status);
  return (
    <>
      <Preference name="theme" label="Theme" options={THEMES} onChange={chooseTheme} />
      <Preference
        name="editor"
        label="Open files in"
        options={EDITORS}
        onChange={(editor) => remember("editor", editor)}
      />
      {status && (
        <Section title="Server">
          <Facts
            facts={{
              Version: status.version,
              Workspace: status.workspace,
              "Your skills": status.skills_dir,
              Ranking: INDEX_STATES[status.index],
            }}
          />
        </Section>
      )}
    </>
  );
}

type PreferenceProps<Value extends string> = {
  name: string;
  label: string;
  options: Record<Value, string>;
  onChange: (value: Value) => void;
};

function Preference<Value extends string>({
  name,
  label,
  options,
  onChange,
}: PreferenceProps<Value>): ReactNode {
  const [initial] = useState(() => recall<Value>(name));
  return (
    <Field label={label}>
      <select
        className="input"
        defaultValue={initial}
        onChange={(event) => onChange(event.target.value as Value)}
      >
        {Object.entries<string>(options).map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </Field>
  );
}
