// Words and icons for channels, the same wherever they show.

import { Braces, Clock, Gamepad2, type LucideIcon, Send, SquareChevronRight, Webhook } from "lucide-react";
import type { BotState, ChannelInfo } from "../api/types.gen";

const ICONS = new Map([
  ["cli", SquareChevronRight],
  ["api", Braces],
  ["schedule", Clock],
  ["webhook", Webhook],
  ["telegram", Send],
  ["discord", Gamepad2],
]);

const BOT_STATES: Record<BotState, string> = {
  connecting: "Connecting…",
  connected: "Connected",
  standby: "On another server",
  failed: "Failed",
};

export function describeChannel({ id, problem, bot }: ChannelInfo): { icon?: LucideIcon; state?: string } {
  const working =
    bot?.state === "connected" && bot.account ? `@${bot.account}` : bot && BOT_STATES[bot.state];
  return { icon: ICONS.get(bot?.service ?? id), state: problem ?? working };
}

/** The page that sets the channel up. */
export function settingsOf(channel: string): string {
  if (channel === "schedule" || channel === "webhook") return "/settings/schedules";
  return channel === "api" ? "/settings/tokens" : "/settings/channels";
}
