// The brain, and the channels and tools on either side of it.

import type { NodeProps } from "@xyflow/react";
import { Brain } from "lucide-react";
import { memo, type ReactNode } from "react";
import { describeChannel } from "../channels/describe";
import { describeGroup } from "../skills/describe";
import { DEFAULT_AGENT } from "../state/reducer";
import { useLive } from "../state/store";
import { count } from "../ui/format";
import { KindIcon } from "../ui/kinds";
import { STATUSES, StatusIcon } from "../ui/status";
import { nameIn } from "./keys";
import { NodeShell, useMark } from "./NodeShell";

export const BrainNode = memo(function BrainNode({ id }: NodeProps): ReactNode {
  const status = useLive((state) => state.status);
  const skills = useLive((state) => state.skills.size);
  const named = useLive(({ agents, agent }) =>
    agents.find(({ name }) => name === agent && name !== DEFAULT_AGENT),
  );
  const model = named?.model ?? status?.model;
  const light = useMark(id)?.light;
  const doing =
    light === "running" ? "Working" : light === "waiting" ? "Waiting for you" : count(skills, "skill");
  return (
    <NodeShell id={id} className="brain">
      <span className="brain-icon">
        <Brain />
      </span>
      <strong className="truncate" title={model}>
        {named?.name ?? (status?.starter ? "Starter model" : model?.replace(/^[^:]*:/, ""))}
      </strong>
      <span className="small muted">{doing}</span>
    </NodeShell>
  );
});

export const ToolNode = memo(function ToolNode({ id }: NodeProps): ReactNode {
  const group = nameIn(id);
  const tools = useLive((state) => state.tools).filter((tool) => tool.group === group);
  const mark = useMark(id);
  const { label, icon } = describeGroup(group);
  const usable = tools.filter((tool) => tool.unavailable === null);
  const status = mark && (mark.light === "used" ? "done" : mark.light);
  const atRest = usable.map(({ name }) => name).join(", ") || (tools[0]?.unavailable ?? "");
  const line = status ? `${STATUSES[status].label}: ${mark.note}` : atRest;
  return (
    <NodeShell id={id} className="pill" data-state={usable.length === 0 ? "unavailable" : "ready"}>
      <KindIcon kind="tool" icon={icon} tone={usable.length === 0 ? "warn" : undefined} />
      <div className="grow pill-text">
        <strong className="truncate">{label}</strong>
        <span className="truncate muted pill-line" title={line}>
          {line}
        </span>
      </div>
      <span className="pill-line muted">
        {status ? (
          <StatusIcon status={status} />
        ) : usable.length < tools.length ? (
          `${usable.length}/${tools.length}`
        ) : (
          tools.length
        )}
      </span>
    </NodeShell>
  );
});

export const ChannelNode = memo(function ChannelNode({ id }: NodeProps): ReactNode {
  const channel = useLive((state) => state.channels.find((candidate) => candidate.id === nameIn(id)));
  const mark = useMark(id);
  if (!channel) return null;
  const { icon, state } = describeChannel(channel);
  const line = mark?.note ?? state;
  return (
    <NodeShell id={id} className="pill" data-state={channel.problem ? "unavailable" : "ready"} title={line}>
      <KindIcon kind="channel" icon={icon} tone={channel.problem ? "warn" : undefined} />
      <div className="grow pill-text">
        <strong className="truncate">{channel.label}</strong>
        {line && <span className="truncate muted pill-line">{line}</span>}
      </div>
    </NodeShell>
  );
});

export const MemoryNode = memo(function MemoryNode({ id }: NodeProps): ReactNode {
  return (
    <NodeShell id={id} className="pill">
      <KindIcon kind="memory" />
      <strong className="truncate">Memory</strong>
    </NodeShell>
  );
});
