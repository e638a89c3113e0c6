import "./inspector.css";
import { Cable, CopyPlus, Plus, SquareDashedMousePointer, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import type { Stage } from "../../api/types.gen";
import { Files } from "../../files/lists";
import { Button } from "../../ui/Button";
import { Code } from "../../ui/Code";
import { count } from "../../ui/format";
import { KindIcon } from "../../ui/kinds";
import { INSPECTOR } from "../board/view";
import { useEditor, useEditorState, useShownRun } from "../context";
import { nodeName, wireName } from "../describe";
import type { Tab } from "../model/editor";
import { findStage, INPUT, isChannel, OUTPUT, type Wire } from "../model/graph";
import { identityOf } from "../model/identity";
import { carried, carriedFiles } from "../model/progress";
import { kindOf } from "../model/stage";
import { RunPanel } from "../runs/RunPanel";
import { StageRun } from "../runs/StageRun";
import { Section } from "./fields";
import { ChannelSettings, PipelineSettings, TriggerSettings } from "./PipelineSettings";
import { StageSettings } from "./StageSettings";

const TABS: Record<Tab, string> = { settings: "Settings", run: "Run" };

export function Inspector(): ReactNode {
  return (
    <aside id={INSPECTOR} className="stage-inspector" aria-label="Inspector">
      <SelectionPanel />
    </aside>
  );
}

function SelectionPanel(): ReactNode {
  const { nodes, wires } = useEditorState((state) => state.scene);
  const selection = [...useEditorState((state) => state.selection)];
  const stages = selection.flatMap((id) => nodes.get(id)?.stage ?? []);
  const [id] = selection;
  if (id === undefined) {
    return (
      <TabbedPanel
        icon={<KindIcon kind="pipeline" />}
        title="Pipeline"
        settings={<PipelineSettings />}
        run={<RunPanel />}
      />
    );
  }
  if (stages.length === 1 && stages[0]) return <StagePanel stage={stages[0]} />;
  if (selection.length > 1) return <MultiSelectionPanel stages={stages.length} />;
  const wire = wires.get(id);
  if (wire) return <WirePanel wire={wire} />;
  return (
    <TabbedPanel
      icon={<KindIcon kind="channel" />}
      title={nodeName(id)}
      settings={id === INPUT ? <TriggerSettings /> : <ChannelSettings />}
      run={<RunPanel />}
    />
  );
}

function TabbedPanel({
  icon,
  title,
  ...bodies
}: { icon: ReactNode; title: string } & Record<Tab, ReactNode>): ReactNode {
  const editor = useEditor();
  const tab = useEditorState((state) => state.tab);
  return (
    <>
      <header className="row">
        {icon}
        <h2 className="grow truncate">{title}</h2>
        <div className="segmented">
          {(Object.keys(TABS) as Tab[]).map((name) => (
            <button
              key={name}
              type="button"
              aria-pressed={name === tab}
              onClick={() => editor.set({ tab: name })}
            >
              {TABS[name]}
            </button>
          ))}
        </div>
      </header>
      <div className="inspector-body">{bodies[tab]}</div>
    </>
  );
}

function StagePanel({ stage }: { stage: Stage }): ReactNode {
  // Unlike its id, its identity survives a rename, and so does the focus.
  const key = identityOf(findStage(useEditor().file, stage.id) ?? stage);
  const kind = kindOf(stage);
  return (
    <TabbedPanel
      key={key}
      icon={<KindIcon kind={kind} />}
      title={stage.id}
      settings={<StageSettings stage={stage} />}
      run={<StageRun id={stage.id} />}
    />
  );
}

function WirePanel({ wire }: { wire: Wire }): ReactNode {
  const editor = useEditor();
  const text = useShownRun((run) => carried(run, wire));
  const files = useShownRun((run) => carriedFiles(run, wire));
  const implied =
    wire.from === INPUT
      ? `Nothing comes before ${wire.to}, so it gets the message.`
      : `Nothing follows ${wire.from}, so its output is part of the result.`;
  const written = !isChannel(wire.from) && !isChannel(wire.to);
  return (
    <>
      <header className="row">
        <KindIcon kind="join" icon={Cable} />
        <h2 className="grow truncate">{wireName(wire)}</h2>
      </header>
      <div className="inspector-body">
        <div className="inspector-section stack">
          {!written && <p className="muted">{implied}</p>}
          <div className="wrap">
            <Button icon={Plus} onClick={() => editor.set({ popup: { kind: "add", placement: { wire } } })}>
              Insert a stage
            </Button>
            {wire.to !== OUTPUT && (
              <Button icon={Trash2} onClick={() => editor.remove()}>
                Delete
              </Button>
            )}
          </div>
        </div>
        <Section title="Text on this wire">
          {text === null ? (
            <p className="muted">It shows here once a run has come this way.</p>
          ) : (
            <Code text={text} />
          )}
        </Section>
        {files.length > 0 && (
          <Section title="Files on this wire">
            <Files label="Files" files={files} />
          </Section>
        )}
      </div>
    </>
  );
}

function MultiSelectionPanel({ stages }: { stages: number }): ReactNode {
  const editor = useEditor();
  return (
    <>
      <header className="row">
        <KindIcon kind="join" icon={SquareDashedMousePointer} />
        <h2>{count(stages, "stage")} selected</h2>
      </header>
      <div className="inspector-section wrap">
        <Button icon={CopyPlus} disabled={stages === 0} onClick={() => editor.duplicate()}>
          Duplicate
        </Button>
        <Button icon={Trash2} onClick={() => editor.remove()}>
          Delete
        </Button>
      </div>
    </>
  );
}
