import { Handle, type NodeProps, NodeToolbar, Position, useViewportStore } from "@xyflow/react";
import { FastForward, Layers, Pin, PinOff, Play, Repeat, Trash2 } from "lucide-react";
import { memo, type ReactNode } from "react";
import type { Stage } from "../../api/types.gen";
import { isOpen } from "../../state/step";
import { usePipeline } from "../../state/store";
import { IconButton } from "../../ui/Button";
import { NOTICE_ICONS } from "../../ui/basics";
import { SEVERITY_TONES, Sentence } from "../../ui/Diagnostics";
import { count } from "../../ui/format";
import { KINDS, KindIcon } from "../../ui/kinds";
import { STATUSES, StatusIcon } from "../../ui/status";
import { useEditor, useEditorState, useProgress } from "../context";
import { summary } from "../describe";
import { QuickFix } from "../inspector/Problems";
import { hasFooter, wayOffset, wayRows } from "../model/geometry";
import { kindOf, waysOf } from "../model/stage";
import { startRun, togglePin } from "../runs/start";
import { type FlowNode, handleOf } from "./elements";
import { RunCard } from "./RunCard";
import { DETAIL_ZOOM } from "./view";

/** About how many letters of tool names fit in the footer. */
const TOOL_LETTERS = 20;

export const StageNode = memo(function StageNode({
  id,
  data: { stage, catches },
  dragging,
}: NodeProps<FlowNode>): ReactNode {
  const progress = useProgress(id);
  const problems = useEditorState((state) => state.problems.get(id));
  const pinned = useEditorState((state) => state.pins.has(id));
  const alone = useEditorState(({ selection }) => selection.size === 1 && selection.has(id));
  const detailed = useViewportStore(({ transform }) => transform[2] >= DETAIL_ZOOM);
  if (!stage) return null;
  const worst = problems?.[0];
  const ran = progress !== undefined && progress.status !== "skipped";
  const tone = worst && SEVERITY_TONES[worst.severity];
  const ProblemIcon = tone && NOTICE_ICONS[tone];
  return (
    <section
      className="stage-node"
      aria-label={`Stage ${id}`}
      data-status={progress?.status}
      data-problem={worst?.severity}
      data-detailed={detailed}
      data-catches={catches}
      data-unwired={stage.unwired}
      data-tone={progress ? STATUSES[progress.status].tone : (tone ?? KINDS[kindOf(stage)].tone)}
    >
      <header className="row">
        {detailed && <KindIcon kind={kindOf(stage)} />}
        <div className="grow">
          <h3 className="truncate">{id}</h3>
          {detailed && <p className="truncate muted">{summary(stage)}</p>}
        </div>
        {pinned && <Pin className="toned" data-tone="accent" role="img" aria-label="Pinned" />}
        {ProblemIcon && (
          <ProblemIcon className="toned" data-tone={tone} role="img" aria-label={worst.message} />
        )}
        {progress && detailed && <StatusIcon status={progress.status} />}
      </header>
      {detailed &&
        wayRows(stage).map((way) => (
          <p key={way} className="stage-way" data-taken={progress?.step.port === way}>
            <span className="truncate">{way}</span>
          </p>
        ))}
      {detailed && hasFooter(stage) && <Footer stage={stage} catches={catches} />}
      {detailed && !hasFooter(stage) && <span className="stage-error-label outside">on error</span>}
      <Handle type="target" position={Position.Left} style={{ top: wayOffset(stage, null) }} />
      {waysOf(stage).map((way) => (
        <Handle
          key={handleOf(way)}
          id={handleOf(way)}
          type="source"
          position={Position.Right}
          style={{ top: wayOffset(stage, way) }}
          data-way={way}
        />
      ))}
      {detailed && (
        <div className="stage-below">
          {worst && (!ran || (worst.severity === "error" && !isOpen(progress.step))) ? (
            <div className="stage-problem" data-tone={tone} title={worst.message}>
              <span>
                <Sentence text={worst.message} />
              </span>
              <QuickFix problem={worst} tabIndex={-1} />
            </div>
          ) : (
            ran && <RunCard progress={progress} />
          )}
        </div>
      )}
      {alone && !dragging && <Actions id={id} pinned={pinned} />}
    </section>
  );
});

/** How the stage repeats or decides, and the tools that it really gets. */
function Footer({ stage, catches }: { stage: Stage; catches: boolean }): ReactNode {
  const grant = useEditorState((state) => state.grants.get(stage.id));
  const inner = usePipeline(stage.pipeline)?.file.stages.length;
  const tools = grant?.tools ?? [];
  const twoFit =
    !catches && !stage.for_each && !stage.loop && tools.slice(0, 2).join("").length <= TOOL_LETTERS;
  const shown = tools.slice(0, twoFit ? 2 : 1);
  return (
    <footer className="row" title={grant?.tools.join(", ")}>
      {stage.for_each && (
        <span className="stage-mark">
          <Layers /> each
        </span>
      )}
      {stage.loop && (
        <span className="stage-mark">
          <Repeat /> {stage.loop.max}
        </span>
      )}
      {shown.map((tool) => (
        <span key={tool} className="stage-tool truncate">
          {tool}
        </span>
      ))}
      {tools.length > shown.length && <span className="stage-tool">+{tools.length - shown.length}</span>}
      {grant && tools.length === 0 && <span>No tools</span>}
      {stage.branch && (
        <span>{stage.branch.ask === undefined ? "The first match wins" : "The model chooses"}</span>
      )}
      {stage.approval !== undefined && <span>A person decides</span>}
      {inner !== undefined && <span>{count(inner, "stage")}</span>}
      <span className="stage-error-label">on error</span>
    </footer>
  );
}

function Actions({ id, pinned }: { id: string; pinned: boolean }): ReactNode {
  const editor = useEditor();
  return (
    <NodeToolbar isVisible offset={8} className="stage-actions card">
      <IconButton icon={Play} label="Run this stage" compact onClick={() => startRun(editor, { only: id })} />
      <IconButton
        icon={FastForward}
        label="Run from here"
        compact
        onClick={() => startRun(editor, { from: id })}
      />
      <IconButton
        icon={pinned ? PinOff : Pin}
        label={pinned ? "Unpin the output" : "Pin the output"}
        compact
        onClick={() => togglePin(editor, id)}
      />
      <IconButton icon={Trash2} label="Delete the stage" compact onClick={() => editor.remove()} />
    </NodeToolbar>
  );
}
