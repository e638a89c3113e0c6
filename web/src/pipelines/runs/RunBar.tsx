import "./runs.css";
import { Play, X } from "lucide-react";
import type { ReactNode } from "react";
import { useHasFiles } from "../../files/attached";
import { AttachButton, Attached, pasteFiles } from "../../files/attaching";
import { useDraft } from "../../state/drafts";
import { isActive, messageLabel } from "../../state/run";
import { Button, IconButton } from "../../ui/Button";
import { count, tokens } from "../../ui/format";
import { StatusBadge } from "../../ui/status";
import { useEditor, useEditorState, useShownRun } from "../context";
import { stageOf } from "../model/progress";
import { messageKey, storeMessage } from "../storage";
import { Elapsed } from "./Figures";
import { RunControls } from "./RunControls";
import { focusMessage, MESSAGE_FIELD, startRun, unpin } from "./start";

/** Under the board: the shown run, and the message for the next. */
export function RunBar(): ReactNode {
  const editor = useEditor();
  const starting = useEditorState((state) => state.starting);
  const draft = messageKey(editor.id);
  const [message = ""] = useDraft<string>(draft);
  const hasFiles = useHasFiles(draft);
  const dirty = useEditorState((state) => state.dirty);
  const empty = useEditorState(({ scene }) => scene.nodes.size === 2);
  const pins = useEditorState(
    ({ pins, scene }) => [...pins.keys()].filter((id) => scene.nodes.has(id)).length,
  );
  const last = useShownRun((run) => run && messageLabel(run));
  const run = (): void => void startRun(editor);
  return (
    <section className="run-bar card" aria-label="Run">
      <ShownRun />
      <Attached draft={draft} onRemoved={focusMessage} />
      <div className="row">
        <AttachButton draft={draft} />
        <textarea
          id={MESSAGE_FIELD}
          className="grow"
          rows={1}
          aria-label="Message"
          placeholder={
            last && !hasFiles ? `Again: ${last.slice(0, 80)}` : "A message to run the pipeline with"
          }
          value={message}
          onChange={(event) => storeMessage(editor.id, event.target.value)}
          onPaste={(event) => pasteFiles(draft, event)}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
            event.preventDefault();
            // In a text area a held Enter repeats, as it would for new lines.
            if (!event.repeat) run();
          }}
        />
        {pins > 0 && (
          <Button
            variant="ghost"
            title="Pinned stages do not run. Click to take all pins away."
            onClick={() => unpin(editor, [...editor.state.pins.keys()])}
          >
            {count(pins, "pin")} <X />
          </Button>
        )}
        <Button variant="primary" icon={Play} disabled={empty} aria-disabled={starting} onClick={run}>
          {dirty ? "Save and run" : "Run"}
        </Button>
      </div>
    </section>
  );
}

function ShownRun(): ReactNode {
  const editor = useEditor();
  const run = useShownRun((shown) => shown);
  if (!run) return null;
  const [approval] = run.approvals;
  const details = (): void => editor.set({ selection: new Set(), tab: "run", inspector: true });
  return (
    <div className="run-bar-shown row">
      <span role="status" aria-label="Run status">
        <StatusBadge status={run.status} />
      </span>
      <button
        type="button"
        className="grow truncate figures"
        title="Show this run in the inspector"
        onClick={details}
      >
        <Elapsed of={run} /> · {tokens(run.usage)} · {run.editor ? "from the editor" : `from ${run.channel}`}
      </button>
      {approval && (
        <Button
          compact
          variant="primary"
          onClick={() => {
            details();
            if (editor.stage(stageOf(approval.step))) editor.show(stageOf(approval.step));
          }}
        >
          Review
        </Button>
      )}
      <RunControls run={run} />
      {!isActive(run) && (
        <IconButton
          icon={X}
          label="Clear the run from the board"
          compact
          onClick={() => editor.set({ run: undefined })}
        />
      )}
    </div>
  );
}
