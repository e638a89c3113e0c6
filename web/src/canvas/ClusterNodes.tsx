import type { NodeProps } from "@xyflow/react";
import { Brain } from "lucide-react";
import { type CSSProperties, memo, type ReactNode } from "react";
import { count } from "../ui/format";
import { useBoard } from "./board";
import { lengthsOf } from "./fit";
import { useHighlights } from "./highlights";
import { BRAIN_KEY, nameIn, skillKey } from "./keys";

type About = { name: string; part?: string; keys: string[]; style: CSSProperties };

function useCluster(id: string): About {
  const clusters = useBoard((board) => board.layout.clusters);
  const { name = "", part, topics = [], slots = [] } = clusters[Number(nameIn(id))] ?? {};
  // Clusters of one topic share a tint, and topics lie far apart in hue. Reds are left for what is broken.
  const nth = [...new Set(clusters.map((cluster) => cluster.topics[0]))].indexOf(topics[0]);
  const style = { "--hue": 70 + ((nth * 97) % 251), ...lengthsOf(name) } as CSSProperties;
  return { name, part, style, keys: slots.filter((key) => key !== null) };
}

/** An open cluster, behind its cards. */
export const FrameNode = memo(function FrameNode({ id }: NodeProps): ReactNode {
  const { name, part, keys, style } = useCluster(id);
  return (
    <div className="frame" style={style}>
      <strong className="truncate">
        {name} {part}
      </strong>
      <span>{count(keys.length, "skill")}</span>
    </div>
  );
});

/** A closed cluster. It says what is running, broken, likely or found inside. */
export const ClusterNode = memo(function ClusterNode({ id }: NodeProps): ReactNode {
  const { name, part, keys, style } = useCluster(id);
  const core = nameIn(id) === "0";
  const broken = useBoard(({ cards }) => keys.filter((key) => cards.get(key)?.error).length);
  const found = useHighlights(({ matches }) =>
    matches ? keys.filter((key) => matches.has(key)).length : null,
  );
  const likely = useHighlights((highlights) =>
    highlights.likely.some((skill) => keys.includes(skillKey(skill))),
  );
  const running = useHighlights(({ trace }) =>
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
      style={style}
    >
      {core ? (
        <Brain />
      ) : (
        <strong className="clamp">
          {name} <span className="cluster-part">{part}</span>
        </strong>
      )}
      {!core && !running && broken === 0 && (
        <span className="muted">{found ? `${found} found` : count(keys.length, "skill")}</span>
      )}
      {running && <span>Running</span>}
      {broken > 0 && <span>{broken} broken</span>}
    </div>
  );
});
