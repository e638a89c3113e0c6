import { Handle, type NodeProps, Position } from "@xyflow/react";
import { LogIn, LogOut } from "lucide-react";
import { memo, type ReactNode } from "react";
import { useEditorState, useShownRun } from "../context";
import { nodeName } from "../describe";
import { INPUT } from "../model/graph";
import { type FlowNode, handleOf } from "./elements";

/** Where a message comes in, or where the result goes out. */
export const ChannelNode = memo(function ChannelNode({ id }: NodeProps<FlowNode>): ReactNode {
  const input = id === INPUT;
  const setting = useEditorState(({ draft }) => draft.history.present[input ? "trigger" : "channel"]);
  const lit = useShownRun((run) => (input ? run !== undefined : run?.status === "done"));
  const detail = input ? (setting ?? "Any channel") : setting ? `Reply, ${setting}` : "Reply";
  return (
    <section className="channel-node" data-tone="channel" data-lit={lit} aria-label={nodeName(id)}>
      <h3 className="row">
        {input ? <LogIn className="toned" /> : <LogOut className="toned" />}
        {nodeName(id)}
      </h3>
      <p className="truncate muted" title={detail}>
        {detail}
      </p>
      {input ? (
        <Handle type="source" id={handleOf(null)} position={Position.Right} />
      ) : (
        <Handle type="target" position={Position.Left} />
      )}
    </section>
  );
});
