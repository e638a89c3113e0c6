// One word, icon and colour for each state of a run, a step or a call.

import {
  Ban,
  Check,
  CircleDashed,
  CircleStop,
  CircleX,
  Hand,
  LoaderCircle,
  type LucideIcon,
  Pause,
  Pin,
  Scissors,
  SkipForward,
  Unplug,
} from "lucide-react";
import type { ReactNode } from "react";
import type { Cut, RunStatus } from "../api/types.gen";
import type { CallStatus, StepState } from "../state/step";
import { Badge } from "./basics";
import type { Tone } from "./kinds";

export type AnyStatus = RunStatus | StepState | CallStatus;

export const STATUSES: Record<AnyStatus, { label: string; icon: LucideIcon; tone: Tone }> = {
  asked: { label: "Queued", icon: CircleDashed, tone: "neutral" },
  running: { label: "Running", icon: LoaderCircle, tone: "accent" },
  waiting: { label: "Waiting", icon: Hand, tone: "warn" },
  paused: { label: "Paused", icon: Pause, tone: "warn" },
  done: { label: "Done", icon: Check, tone: "ok" },
  failed: { label: "Failed", icon: CircleX, tone: "danger" },
  refused: { label: "Refused", icon: Ban, tone: "danger" },
  cancelled: { label: "Cancelled", icon: CircleStop, tone: "neutral" },
  stopped: { label: "Stopped", icon: CircleStop, tone: "neutral" },
  interrupted: { label: "Interrupted", icon: Unplug, tone: "warn" },
  skipped: { label: "Skipped", icon: SkipForward, tone: "neutral" },
  reused: { label: "Reused", icon: Pin, tone: "neutral" },
};

export function StatusIcon({ status }: { status: AnyStatus }): ReactNode {
  const { icon: Icon, tone, label } = STATUSES[status];
  const className = status === "running" ? "toned spinner" : "toned";
  return <Icon className={className} data-tone={tone} role="img" aria-label={label} />;
}

const CUTS: Record<Cut, string> = {
  tokens: "The reply reached its limit of tokens. Raise max_tokens for the whole of it.",
  rounds: "The model used up its rounds of tool calls, so the work may be unfinished.",
  repeats: "The model kept repeating one tool call, so the work may be unfinished.",
};

export function whyCut(cut: Cut): string {
  return CUTS[cut];
}

/** Marks a reply that stopped at a limit. */
export function CutShort({ cut }: { cut: Cut }): ReactNode {
  return (
    <Badge tone="warn" icon={Scissors} title={whyCut(cut)}>
      Cut short
    </Badge>
  );
}

export function StatusBadge({ status }: { status: AnyStatus }): ReactNode {
  const { icon: Icon, tone, label } = STATUSES[status];
  return (
    <span className="badge" data-tone={tone}>
      <Icon className={status === "running" ? "spinner" : undefined} />
      {label}
    </span>
  );
}
