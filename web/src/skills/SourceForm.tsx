// A skill's text in an editor, with what the server says of it.

import "./skills.css";
import type { EditorView } from "@codemirror/view";
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { hasStatus } from "../api/client";
import type { Diagnostic } from "../api/types.gen";
import { Button } from "../ui/Button";
import { Failure } from "../ui/basics";
import { Diagnostics } from "../ui/Diagnostics";
import { useTask } from "../ui/requests";
import { createEditor, markLines } from "./codemirror";

type Props = {
  /** Read once. Give the form a new key to replace its text. */
  initial: string;
  onChange: (text: string) => void;
  action: string;
  onSave: () => Promise<void>;
  /** Stands beside the button. */
  children?: ReactNode;
};

export function SourceForm({ initial, onChange, action, onSave, children }: Props): ReactNode {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const [diagnostics, setDiagnostics] = useState<Diagnostic[]>([]);
  const task = useTask();

  const changed = useEffectEvent(onChange);
  const create = useEffectEvent((element: HTMLElement) =>
    createEditor(element, initial, (text) => changed(text)),
  );
  useEffect(() => {
    if (!host.current) return;
    const editor = create(host.current);
    view.current = editor;
    editor.focus();
    return () => editor.destroy();
  }, []);

  const save = (): Promise<void> =>
    task.run(async () => {
      let found: Diagnostic[] = [];
      try {
        await onSave();
      } catch (error) {
        if (!hasStatus(error, 422) || error.diagnostics.length === 0) throw error;
        found = error.diagnostics;
      } finally {
        setDiagnostics(found);
        if (view.current) markLines(view.current, found);
      }
    });

  return (
    <fieldset
      className="stack"
      onKeyDown={(event) => {
        if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
        event.preventDefault();
        void save();
      }}
    >
      <div ref={host} className="source-editor" />
      <div className="stack" role="alert">
        <Diagnostics diagnostics={diagnostics} />
      </div>
      <Failure error={task.error} />
      <div className="row">
        <div className="grow row small muted">{children}</div>
        <Button variant="primary" disabled={task.busy} onClick={save}>
          {action}
        </Button>
      </div>
    </fieldset>
  );
}
