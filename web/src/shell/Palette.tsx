import {
  Activity,
  Archive,
  Clock,
  Globe,
  History,
  Inbox,
  Keyboard,
  KeyRound,
  type LucideIcon,
  Orbit,
  Plug,
  Plus,
  ScrollText,
  Send,
  Settings,
  SquarePen,
  TriangleAlert,
  Workflow,
} from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { navigate } from "wouter/use-browser-location";
import { path } from "../api/client";
import { compose, newConversation } from "../chat/session";
import { skillChoice } from "../skills/SkillPicker";
import { useLive } from "../state/store";
import type { Choice } from "../ui/choices";
import { Dialog } from "../ui/Dialog";
import { Picker } from "../ui/Picker";
import { showOverlay } from "./shortcuts";

type Command = Choice & { href?: string; run?: () => void };

const place = (label: string, href: string, icon: LucideIcon): Command => ({ id: href, label, href, icon });

const COMMANDS: Command[] = [
  {
    ...place("New conversation", "/", SquarePen),
    id: "conversation",
    run: () => {
      newConversation();
      compose();
    },
  },
  place("New skill", "/new", Plus),
  place("Constellation", "/", Orbit),
  place("Pipelines", "/pipelines", Workflow),
  place("Runs", "/runs", Activity),
  { ...place("Changes", "/changes", History), keywords: "history undo deleted restore unsaved" },
  place("Approvals", "/approvals", Inbox),
  place("Problems", "/problems", TriangleAlert),
  place("Memory", "/memory", Archive),
  place("Directives", "/settings/directives", ScrollText),
  { ...place("Channels", "/settings/channels", Send), keywords: "telegram discord bot pair people" },
  { ...place("Schedules", "/settings/schedules", Clock), keywords: "cron webhooks" },
  { ...place("Web search", "/settings/search", Globe), keywords: "brave tavily serper searxng" },
  { ...place("Tools", "/settings/tools", Plug), keywords: "mcp servers" },
  place("API tokens", "/settings/tokens", KeyRound),
  { ...place("Settings", "/settings", Settings), keywords: "model provider theme appearance dark light" },
  { id: "shortcuts", label: "Keyboard shortcuts", icon: Keyboard, run: () => showOverlay("shortcuts") },
];

export default function Palette(): ReactNode {
  const skills = useLive((state) => state.skills);
  const pipelines = useLive((state) => state.pipelines);
  const items = useMemo(
    (): Command[] => [
      ...COMMANDS,
      ...[...pipelines.values()].map(({ id, file }) => ({
        ...place(file.name ?? id, path`/pipelines/${id}`, Workflow),
        detail: file.description,
      })),
      ...[...skills.values()].map((skill) => ({
        ...skillChoice(skill),
        id: `skill:${skill.id}`,
        href: path`/skills/${skill.id}`,
      })),
    ],
    [skills, pipelines],
  );
  return (
    <Dialog title="Search" onClose={() => showOverlay(null)}>
      <Picker
        label="Search skills, pipelines and commands"
        items={items}
        onPick={({ href, run }) => {
          showOverlay(null);
          if (href) navigate(href);
          run?.();
        }}
      />
    </Dialog>
  );
}
