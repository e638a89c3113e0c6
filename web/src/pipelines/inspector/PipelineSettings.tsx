import { CopyPlus, Pencil, RotateCcw, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { FormerNameDependents } from "../../history/BrokenDependents";
import { useLive, usePipeline } from "../../state/store";
import { Button } from "../../ui/Button";
import { SelectField } from "../../ui/SelectField";
import { useEditor, useEditorState } from "../context";
import { discarded } from "../model/draft";
import { Section, TextField } from "./fields";
import { Problems } from "./Problems";

export function TriggerSettings(): ReactNode {
  const editor = useEditor();
  const trigger = useEditorState(({ draft }) => draft.history.present.trigger);
  return (
    <Section title="Input">
      <TextField
        label="Trigger"
        placeholder="/ship *"
        hint="A message that matches starts this pipeline, on any channel."
        value={trigger}
        onChange={(text) => editor.configure({ trigger: text })}
      />
    </Section>
  );
}

export function ChannelSettings(): ReactNode {
  const editor = useEditor();
  const channel = useEditorState(({ draft }) => draft.history.present.channel);
  const channels = useLive((state) => state.channels);
  return (
    <Section title="Output">
      <SelectField
        label="Also send the result to"
        hint="It always goes back to where the message came from."
        value={channel ?? ""}
        choices={{
          "": "No other channel",
          ...Object.fromEntries(channels.map(({ id, label }) => [id, label])),
        }}
        onChange={(id) => editor.configure({ channel: id || undefined })}
      />
    </Section>
  );
}

export function PipelineSettings(): ReactNode {
  const editor = useEditor();
  const draft = useEditorState((state) => state.draft);
  const dirty = useEditorState((state) => state.dirty);
  const path = usePipeline(editor.id)?.path;
  const {
    disk,
    history: { present },
  } = draft;
  return (
    <>
      <Problems />
      <div className="inspector-section stack">
        <div className="row">
          <p className="grow truncate">{present.name ?? editor.id}</p>
          <Button compact icon={Pencil} onClick={() => editor.set({ popup: { kind: "rename" } })}>
            Rename
          </Button>
        </div>
        <FormerNameDependents subject={{ kind: "pipeline", id: editor.id }} />
        <TextField
          label="Description"
          multiline
          value={present.description}
          onChange={(description) => editor.configure({ description })}
        />
      </div>
      <TriggerSettings />
      <ChannelSettings />
      <Section title="File">
        <p className="small muted verbatim">{path ?? "Not saved yet."}</p>
        <div className="wrap">
          {dirty && disk && (
            <Button compact icon={RotateCcw} onClick={() => editor.setDraft(discarded(draft))}>
              Discard changes
            </Button>
          )}
          <Button compact icon={CopyPlus} onClick={() => editor.set({ popup: { kind: "duplicate" } })}>
            Duplicate
          </Button>
          <Button
            compact
            variant="danger"
            icon={Trash2}
            onClick={() => editor.set({ popup: { kind: "delete" } })}
          >
            Delete pipeline
          </Button>
        </div>
      </Section>
    </>
  );
}
