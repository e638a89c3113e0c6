// The icon and colour of each kind of node.

import {
  Archive,
  BookOpen,
  Brain,
  Flag,
  type LucideIcon,
  Merge,
  MessageSquare,
  Send,
  Sparkles,
  Split,
  UserCheck,
  Workflow,
  Wrench,
} from "lucide-react";
import type { ReactNode } from "react";

/** A value for `data-tone`. */
export type Tone =
  "neutral" | "accent" | "ok" | "warn" | "danger" | "skill" | "tool" | "channel" | "pipeline" | "logic";

export const KINDS = {
  brain: { icon: Brain, tone: "accent" },
  skill: { icon: Sparkles, tone: "skill" },
  tool: { icon: Wrench, tone: "tool" },
  channel: { icon: MessageSquare, tone: "channel" },
  memory: { icon: Archive, tone: "logic" },
  context: { icon: BookOpen, tone: "logic" },
  pipeline: { icon: Workflow, tone: "pipeline" },
  branch: { icon: Split, tone: "logic" },
  join: { icon: Merge, tone: "logic" },
  approval: { icon: UserCheck, tone: "warn" },
  from: { icon: Flag, tone: "channel" },
  to: { icon: Send, tone: "channel" },
} satisfies Record<string, { icon: LucideIcon; tone: Tone }>;

export type Kind = keyof typeof KINDS;

export function KindIcon({ kind, icon, tone }: { kind: Kind; icon?: LucideIcon; tone?: Tone }): ReactNode {
  const Icon = icon ?? KINDS[kind].icon;
  return (
    <span className="kind-icon" data-tone={tone ?? KINDS[kind].tone}>
      <Icon />
    </span>
  );
}
