import type { NodeProps } from "@xyflow/react";
import { Brain } from "lucide-react";
import { type CSSProperties, memo, type ReactNode } from "react";
import { count } from "../ui/format";
import { useBoard } from "./board";
import { BRAIN_KEY, nameIn, skillKey } from "./keys";
import { useSignals } from "./signals";

function useCluster(id: string): { name: string; topic: string; keys: string[]; size: string } {
  const cluster = useBoard((board) => board.layout.clusters[Number(nameIn(id))]);
  const { name = "", part, topics = [], slots = [] } = cluster ?? {};
  const keys = slots.filter((key) => key !== null);
  return {
    name,
    keys,
    topic: topics[0] ?? "",
    size: part ? `${part} · ${keys.length}` : count(keys.length, "skill"),
  };
}

/** Clusters of one topic share a tint, and topics lie far apart in hue. Reds are left for what is broken. */
function useHue(topic: string): number {
  const first = useBoard(({ layout }) => layout.clusters.findIndex(({ topics }) => topics[0] === topic));
  return 70 + ((Math.max(first, 0) * 97) % 251);
}

/** An open cluster, behind its cards. */
export const FrameNode = memo(function FrameNode({ id }: NodeProps): ReactNode {
  const { name, size } = useCluster(id);
  return (
    <div className="frame">
      <strong className="truncate">{name}</strong>
      <span>{size}</span>
    </div>
  );
});

/** A closed cluster. It says what is running, broken, likely or found inside. */
export const ClusterNode = memo(function ClusterNode({ id }: NodeProps): ReactNode {
  const { name, topic, keys, size } = useCluster(id);
  const hue = useHue(topic);
  const core = nameIn(id) === "0";
  const broken = useBoard(({ cards }) => keys.filter((key) => cards.get(key)?.error).length);
  const found = useSignals(({ matches }) => (matches ? keys.filter((key) => matches.has(key)).length : null));
  const likely = useSignals((signals) => signals.likely.some((skill) => keys.includes(skillKey(skill))));
  const running = useSignals(({ trace }) =>
    (core ? [BRAIN_KEY] : keys).some((key) =>
      ["running", "waiting"].includes(trace.marks.get(key)?.light ?? ""),
    ),
  );
  return (
    <div
      className={core ? "cluster core" : "cluster"}
      data-tone={broken > 0 && !running ? "danger" : "accent"}
      data-lit={running || broken > 0 || likely || Boolean(found) || undefined}
      data-dimmed={found === 0 || undefined}
      title={name}
      style={{ "--hue": hue } as CSSProperties}
    >
      {core ? <Brain /> : <strong className="clamp">{name}</strong>}
      {!core && <span className="muted">{found ? `${found} found` : size}</span>}
      {running && <span>Running</span>}
      {broken > 0 && <span>{broken} broken</span>}
    </div>
  );
});
