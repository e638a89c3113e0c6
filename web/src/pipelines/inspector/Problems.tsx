import { ShieldCheck } from "lucide-react";
import type { ReactNode } from "react";
import type { Diagnostic } from "../../api/types.gen";
import { Button } from "../../ui/Button";
import { Notice } from "../../ui/basics";
import { SEVERITY_TONES, Sentence } from "../../ui/Diagnostics";
import { count } from "../../ui/format";
import { useEditor, useEditorState } from "../context";
import { approveBefore } from "../model/edit";
import { stageOfUnparsed } from "../model/unparsed";

const LISTED = 30;

/** What the checks say of one stage, or of the whole pipeline. */
export function Problems({ stage }: { stage?: string }): ReactNode {
  const editor = useEditor();
  const all = useEditorState((state) => state.problems);
  const found = stage === undefined ? [...all.values()].flat() : (all.get(stage) ?? []);
  if (found.length === 0) return null;
  return (
    <section className="inspector-section stack" aria-label="Problems">
      {found.slice(0, LISTED).map((problem, index) => {
        const at = stage === undefined ? editor.stage(problem.stage ?? undefined)?.id : undefined;
        return (
          // biome-ignore lint/suspicious/noArrayIndexKey: the list is always replaced whole
          <Notice key={index} tone={SEVERITY_TONES[problem.severity]}>
            {at && (
              <button type="button" className="problem-stage" onClick={() => editor.show(at)}>
                {at}
              </button>
            )}
            <p>
              <Sentence text={problem.message} />
            </p>
            {problem.fix && (
              <p className="muted">
                <Sentence text={problem.fix} />
              </p>
            )}
            <div className="problem-actions">
              <QuickFix problem={problem} />
            </div>
          </Notice>
        );
      })}
      {found.length > LISTED && <p className="muted">And {count(found.length - LISTED, "more problem")}.</p>}
    </section>
  );
}

/** What was typed for a stage and cannot be saved. It stands below the fields, which it would otherwise push about. */
export function UnparsedTexts({ stage }: { stage: string }): ReactNode {
  const editor = useEditor();
  const all = useEditorState(({ draft }) => draft.unparsed);
  return all
    .filter((typed) => stageOfUnparsed(editor.file, typed)?.id === stage)
    .map(({ path, label }) => (
      <div key={path.join()} className="inspector-section">
        <Notice tone="danger">
          <p>The pipeline cannot be saved until “{label}” is corrected.</p>
          <div className="problem-actions">
            <Button compact onClick={() => editor.setUnparsed(stage, path)}>
              Discard what I typed
            </Button>
          </div>
        </Notice>
      </div>
    ));
}

/** The button that mends a problem, where one can. */
export function QuickFix({
  problem: { code, stage },
  tabIndex,
}: {
  problem: Diagnostic;
  tabIndex?: number;
}): ReactNode {
  const editor = useEditor();
  if (code !== "untrusted-path" || stage === null) return null;
  return (
    <Button
      compact
      icon={ShieldCheck}
      className="nodrag"
      tabIndex={tabIndex}
      onClick={(event) => {
        event.stopPropagation();
        editor.adopt(approveBefore(editor.file, stage));
      }}
    >
      Add an approval
    </Button>
  );
}
