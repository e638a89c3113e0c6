import { ShieldCheck } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../../ui/Button";
import { Notice } from "../../ui/basics";
import { SEVERITY_TONES } from "../../ui/Diagnostics";
import { count } from "../../ui/format";
import { useEditor, useEditorState } from "../context";
import { approveBefore } from "../model/edit";

const LISTED = 30;

/** What the checks say of one stage, or of the whole pipeline. */
export function Problems({ stage }: { stage?: string }): ReactNode {
  const editor = useEditor();
  const all = useEditorState((state) => state.problems);
  const found = stage === undefined ? [...all.values()].flat() : (all.get(stage) ?? []);
  if (found.length === 0) return null;
  return (
    <section className="inspector-section stack" aria-label="Problems">
      {found.slice(0, LISTED).map(({ code, severity, message, fix, stage: at }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: the list is always replaced whole
        <Notice key={index} tone={SEVERITY_TONES[severity]}>
          <p>{message}</p>
          {fix && <p className="muted">{fix}</p>}
          {at !== null && editor.stage(at) && (
            <div className="wrap problem-actions">
              {code === "untrusted-path" && (
                <Button
                  compact
                  icon={ShieldCheck}
                  onClick={() => editor.adopt(approveBefore(editor.file, at))}
                >
                  Add an approval
                </Button>
              )}
              {stage === undefined && (
                <Button compact onClick={() => editor.show(at)}>
                  Show {at}
                </Button>
              )}
            </div>
          )}
        </Notice>
      ))}
      {found.length > LISTED && <p className="muted">And {count(found.length - LISTED, "more problem")}.</p>}
    </section>
  );
}
