import {
  Activity,
  Archive,
  Clock,
  Coins,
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
import { focusComposer, newConversation } from "../chat/session";
import { skillChoice } from "../skills/SkillPicker";
import { useLive } from "../state/store";
import type { Choice } from "../ui/choices";
import { Dialog } from "../ui/Dialog";
import { Picker } from "../ui/Picker";
import { showOverlay } from "./shortcuts";

type Command = Choice & { href?: string; run?: () => void };

const goTo = (label: string, href: string, icon: LucideIcon): Command => ({ id: href, label, href, icon });

const COMMANDS: Command[] = [
  {
    ...goTo("New conversation", "/", SquarePen),
    id: "conversation",
    run: () => {
      newConversation();
      focusComposer();
    },
  },
  goTo("New skill", "/new", Plus),
  goTo("Constellation", "/", Orbit),
  goTo("Pipelines", "/pipelines", Workflow),
  goTo("Runs", "/runs", Activity),
  { ...goTo("Changes", "/changes", History), keywords: "history undo deleted restore unsaved" },
  { ...goTo("Costs", "/costs", Coins), keywords: "tokens money spending budget price" },
  goTo("Approvals", "/approvals", Inbox),
  goTo("Problems", "/problems", TriangleAlert),
  goTo("Memory", "/memory", Archive),
  goTo("Directives", "/settings/directives", ScrollText),
  { ...goTo("Channels", "/settings/channels", Send), keywords: "telegram discord bot pair people" },
  { ...goTo("Schedules", "/settings/schedules", Clock), keywords: "cron webhooks" },
  { ...goTo("Web search", "/settings/search", Globe), keywords: "brave tavily serper searxng" },
  { ...goTo("Tools", "/settings/tools", Plug), keywords: "mcp servers" },
  goTo("API tokens", "/settings/tokens", KeyRound),
  { ...goTo("Settings", "/settings", Settings), keywords: "model provider theme appearance dark light" },
  { id: "shortcuts", label: "Keyboard shortcuts", icon: Keyboard, run: () => showOverlay("shortcuts") },
];

export default function Palette(): ReactNode {
  const skills = useLive((state) => state.skills);
  const pipelines = useLive((state) => state.pipelines);
  const items = useMemo(
    (): Command[] => [
      ...COMMANDS,
      ...[...pipelines.values()].map(({ id, file }) => ({
        ...goTo(file.name ?? id, path`/pipelines/${id}`, Workflow),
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
