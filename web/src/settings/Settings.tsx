import "./settings.css";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { Channels } from "../channels/Channels";
import { Schedules } from "../channels/Schedules";
import { Webhooks } from "../channels/Webhooks";
import { useLive } from "../state/store";
import { Dialog } from "../ui/Dialog";
import { Section } from "../ui/Panel";
import { Directives } from "./Directives";
import { General } from "./General";
import { Permissions } from "./Permissions";
import { Providers, StarterWarning } from "./Providers";
import { Sandbox } from "./Sandbox";
import { Search } from "./Search";
import { Tokens } from "./Tokens";
import { Tools } from "./Tools";

const SECTIONS = [
  { id: "model", label: "Model", Content: Model },
  { id: "directives", label: "Directives", Content: Directives },
  { id: "approvals", label: "Permissions", Content: Permissions },
  { id: "tools", label: "Tools", Content: Tools },
  { id: "sandbox", label: "Sandbox", Content: Sandbox },
  { id: "search", label: "Web search", Content: Search },
  { id: "channels", label: "Channels", Content: Channels },
  { id: "schedules", label: "Schedules", Content: SchedulesAndWebhooks },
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

function SchedulesAndWebhooks(): ReactNode {
  return (
    <>
      <Schedules />
      <Webhooks />
    </>
  );
}
