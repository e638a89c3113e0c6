import type { ReactNode } from "react";
import type { Tone } from "./kinds";

/** A bar over a part of its width, as fractions. It only illustrates a figure that stands beside it. */
export function Meter({
  from = 0,
  to,
  tone = "accent",
}: {
  from?: number;
  to: number;
  tone?: Tone;
}): ReactNode {
  const percent = (part: number): string => `${100 * Math.min(Math.max(part || 0, 0), 1)}%`;
  return (
    <div className="meter" data-tone={tone}>
      <span style={{ marginLeft: `min(${percent(from)}, 100% - 3px)`, width: percent(to - from) }} />
    </div>
  );
}
