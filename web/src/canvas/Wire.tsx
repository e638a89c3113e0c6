import { EdgeLabelRenderer, type EdgeProps } from "@xyflow/react";
import { Ban } from "lucide-react";
import { memo, type ReactNode } from "react";
import type { Tone } from "../ui/kinds";
import { LIGHT_TONES } from "./NodeShell";
import type { WireEdge, WireLook } from "./scene";

const TONES: Record<WireLook, Tone> = { ...LIGHT_TONES, idle: "neutral", likely: "accent", reach: "tool" };

export const Wire = memo(function Wire({ data }: EdgeProps<WireEdge>): ReactNode {
  if (!data) return null;
  const { path, labelAt, look, label } = data;
  const tone = label && TONES[look] === "accent" ? "pipeline" : TONES[look];
  return (
    <>
      <g className="trace" data-look={look} data-tone={tone}>
        <path d={path} />
        {(look === "running" || look === "used") && <path key={look} className="trace-pulse" d={path} />}
      </g>
      {(label || look === "refused") && (
        <EdgeLabelRenderer>
          <span className="trace-label" data-tone={tone} style={{ left: labelAt.x, top: labelAt.y }}>
            {label ?? <Ban role="img" aria-label="Refused" />}
          </span>
        </EdgeLabelRenderer>
      )}
    </>
  );
});
