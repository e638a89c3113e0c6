// A skill's text in an editor, with the server's diagnostics for it.

import "./skills.css";
import type { EditorView } from "@codemirror/view";
import { type ReactNode, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { hasStatus } from "../api/client";
import { useResource } from "../state/cache";
import { Button } from "../ui/Button";
import { Failure } from "../ui/basics";
import { Diagnostics } from "../ui/Diagnostics";
import { useTask } from "../ui/requests";
import { createEditor, markLines, showText } from "./codemirror";

const TYPING_MS = 300;

type Props = {
  /** The file that the text is to replace. */
  path?: string;
  text: string;
  onChange: (text: string) => void;
  action: string;
  onSave: () => Promise<void>;
  /** Shown beside the button. */
  children?: ReactNode;
};

export function SourceForm({ path, text, onChange, action, onSave, children }: Props): ReactNode {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const diagnostics = useResource("checkSkill", { content: text, path }, { debounceMs: TYPING_MS }).value
    ?.diagnostics;
  const task = useTask();
  /** The text of the last attempt to save. Its failure says nothing of a later one. */
  const [attempted, setAttempted] = useState<string>();

  const changed = useEffectEvent(onChange);
  const create = useEffectEvent((element: HTMLElement) =>
    createEditor(element, text, (typed) => changed(typed)),
  );
  useEffect(() => {
    if (!host.current) return;
    const editor = create(host.current);
    view.current = editor;
    editor.focus();
    return () => editor.destroy();
  }, []);

  // Another tab, or a version from the disk, may replace the text.
  useLayoutEffect(() => {
    if (view.current) showText(view.current, text);
  }, [text]);

  useEffect(() => {
    if (view.current && diagnostics) markLines(view.current, diagnostics);
  }, [diagnostics]);

  function save(): Promise<void> {
    setAttempted(text);
    const showsErrors = diagnostics?.some(({ severity }) => severity === "error");
    return task.run(() =>
      onSave().catch((refusal: unknown) => {
        throw showsErrors && hasStatus(refusal, 422)
          ? new Error("Not saved. Mend the errors above first.")
          : refusal;
      }),
    );
  }

  return (
    <fieldset
      className="stack"
      onKeyDown={(event) => {
        if (event.key.toLowerCase() !== "s" || !(event.ctrlKey || event.metaKey)) return;
        event.preventDefault();
        void save();
      }}
    >
      <div ref={host} className="source-editor" />
      <div className="stack" role="status">
        <Diagnostics diagnostics={diagnostics ?? []} />
      </div>
      {attempted === text && <Failure error={task.error} />}
      <div className="row">
        <div className="grow wrap small muted">{children}</div>
        <Button variant="primary" onClick={save}>
          {action}
        </Button>
      </div>
    </fieldset>
  );
}
