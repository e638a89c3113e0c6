import { EdgeLabelRenderer, type EdgeProps, getBezierPath, Position, useViewportStore } from "@xyflow/react";
import { Paperclip, Plus, X } from "lucide-react";
import { memo, type ReactNode } from "react";
import { IconButton } from "../../ui/Button";
import { count } from "../../ui/format";
import { useEditor, useEditorState, useShownRun } from "../context";
import { wireName } from "../describe";
import type { Detour, Point } from "../model/geometry";
import { OUTPUT } from "../model/graph";
import { carried, carriedFiles } from "../model/progress";
import type { FlowEdge } from "./elements";
import { DETAIL_ZOOM } from "./view";

const BEND = 56;

function curve([sourceX, sourceY]: Point, [targetX, targetY]: Point): [path: string, middle: Point] {
  const ends = { sourcePosition: Position.Right, targetPosition: Position.Left };
  const [path, x, y] = getBezierPath({ sourceX, sourceY, targetX, targetY, ...ends });
  return [path, [x, y]];
}

function route(start: Point, end: Point, detour: Detour | undefined): [path: string, middle: Point] {
  // While a node is dragged, the detour is still the one for its old place.
  if (!detour || detour.left < start[0] || detour.right > end[0]) return curve(start, end);
  const { y } = detour;
  const left = Math.min(detour.left, start[0] + 2 * BEND);
  const right = Math.max(detour.right, end[0] - 2 * BEND);
  const [out] = curve(start, [left, y]);
  const [back] = curve([right, y], end);
  return [`${out} L${back.slice(1)}`, [(left + right) / 2, y]];
}

export const WireEdge = memo(function WireEdge(props: EdgeProps<FlowEdge>): ReactNode {
  const { id, data: wire, selected } = props;
  const editor = useEditor();
  const text = useShownRun((run) => (wire ? carried(run, wire) : null));
  const files = useShownRun((run) => (wire ? carriedFiles(run, wire).length : 0));
  const flowing = useShownRun((run) => text !== null && run?.steps.get(props.target)?.status === "running");
  const aimed = useEditorState((state) => state.dropWire === id);
  const alone = useEditorState(({ selection }) => selection.size === 1 && selection.has(id));
  const readable = useViewportStore(({ transform }) => transform[2] >= DETAIL_ZOOM);
  if (!wire) return null;
  const [path, [x, y]] = route([props.sourceX, props.sourceY], [props.targetX, props.targetY], wire.detour);
  const labelled = readable && text !== null;
  const room = Math.max(40, Math.min(160, props.targetX - props.sourceX - 8));
  // On a level wire the text stands above it, since it would hide a short one.
  const lift = labelled && Math.abs(props.targetY - props.sourceY) < 16 ? 18 : 0;
  const style = { translate: `calc(${x}px - 50%) calc(${y - lift}px - 50%)`, "--room": `${room}px` };
  return (
    <>
      <path
        d={path}
        className="wire"
        data-readable={readable}
        data-way={wire.way}
        data-faint={wire.faint}
        data-taken={text !== null}
        data-flowing={flowing}
        data-active={aimed || selected}
      />
      <path d={path} className="wire-reach" />
      {(labelled || alone) && (
        <EdgeLabelRenderer>
          <div className="wire-label nodrag nopan" style={style}>
            {alone && (
              <div className="wire-actions card">
                <IconButton
                  icon={Plus}
                  label="Insert a stage"
                  compact
                  onClick={() => editor.set({ popup: { kind: "add", placement: { wire } } })}
                />
                {wire.to !== OUTPUT && (
                  <IconButton icon={X} label="Delete the wire" compact onClick={() => editor.remove()} />
                )}
              </div>
            )}
            {labelled && (
              <button
                type="button"
                className="wire-text"
                tabIndex={-1}
                aria-label={`Text ${files > 0 ? `and ${count(files, "file")} ` : ""}on ${wireName(wire)}`}
                onClick={() => editor.set({ selection: new Set([id]), inspector: true })}
              >
                {files > 0 && (
                  <b className="wire-files">
                    <Paperclip />
                    {files}
                  </b>
                )}
                {(text !== "" || files === 0) && <span>{text.slice(0, 240) || "(empty)"}</span>}
              </button>
            )}
          </div>
        </EdgeLabelRenderer>
      )}
    </>
  );
});
