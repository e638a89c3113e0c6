// A skill's text in an editor, with what the server says of it.

import "./skills.css";
import type { EditorView } from "@codemirror/view";
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { api } from "../api/client";
import { Button } from "../ui/Button";
import { Failure } from "../ui/basics";
import { Diagnostics } from "../ui/Diagnostics";
import { useLoaded, useTask } from "../ui/requests";
import { createEditor, markLines } from "./codemirror";

const QUIET_MS = 300;

type Props = {
  /** The file that the text is to replace. */
  path?: string;
  /** Read once. Give the form a new key to replace its text. */
  initial: string;
  onChange: (text: string) => void;
  action: string;
  onSave: () => Promise<void>;
  /** Stands beside the button. */
  children?: ReactNode;
};

export function SourceForm({ path, initial, onChange, action, onSave, children }: Props): ReactNode {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const [content, setContent] = useState(initial);
  const diagnostics = useLoaded(content, () => api.checkSkill({ content, path }), QUIET_MS).value
    ?.diagnostics;
  const task = useTask();

  const changed = useEffectEvent((text: string) => {
    setContent(text);
    onChange(text);
  });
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

  useEffect(() => {
    if (view.current && diagnostics) markLines(view.current, diagnostics);
  }, [diagnostics]);

  const save = (): Promise<void> => task.run(onSave);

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
      <div className="stack" role="status">
        <Diagnostics diagnostics={diagnostics ?? []} />
      </div>
      <Failure error={task.error} />
      <div className="row">
        <div className="grow wrap small muted">{children}</div>
        <Button variant="primary" disabled={task.busy} onClick={save}>
          {action}
        </Button>
      </div>
    </fieldset>
  );
}
