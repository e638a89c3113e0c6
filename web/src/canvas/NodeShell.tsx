// What all nodes share.

import { Handle, Position } from "@xyflow/react";
import { type ComponentProps, createContext, type ReactNode, use } from "react";
import { useShallow } from "zustand/react/shallow";
import type { Tone } from "../ui/kinds";
import { useHighlights } from "./highlights";
import type { Detail } from "./scene";
import type { Light, Mark } from "./trace";

export const DetailContext = createContext<Detail>("cards");
/** The key of the node whose panel is open. */
export const SelectionContext = createContext<string | null>(null);

export const LIGHT_TONES: Record<Light, Tone> = {
  used: "accent",
  running: "accent",
  waiting: "warn",
  failed: "danger",
  refused: "danger",
};

export function useDetail(): Detail {
  return use(DetailContext);
}

export function useMark(key: string): Mark | undefined {
  return useHighlights(useShallow((highlights) => highlights.trace.marks.get(key)));
}

export function NodeShell({
  id,
  className,
  children,
  ...rest
}: ComponentProps<"div"> & { id: string }): ReactNode {
  const light = useMark(id)?.light;
  const selected = use(SelectionContext) === id;
  return (
    <div
      className={`node ${className}`}
      data-light={light}
      data-tone={light ? LIGHT_TONES[light] : "accent"}
      data-selected={selected || undefined}
      {...rest}
    >
      {children}
      {/* React Flow draws no edge without handles. Wires find their own way, so these are hidden. */}
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </div>
  );
}
