// The shown run as a whole, and the earlier ones.

import { Download, Play } from "lucide-react";
import type { ReactNode } from "react";
import { api, path } from "../../api/client";
import { ApprovalCard } from "../../approvals/ApprovalCard";
import { Notices } from "../../chat/Notices";
import { Files, RunFiles } from "../../files/lists";
import { messageLabel, type RunView } from "../../state/run";
import { usePages } from "../../state/usePages";
import { Button } from "../../ui/Button";
import { Empty, Failure, Notice } from "../../ui/basics";
import { CopyButton } from "../../ui/Code";
import { ago } from "../../ui/format";
import { Result } from "../../ui/Result";
import { StatusIcon } from "../../ui/status";
import { useEditor, useEditorState, useShownRun } from "../context";
import { Section } from "../inspector/fields";
import { replaceMessage } from "../storage";
import { holdsMessageOf } from "./start";

export function RunPanel(): ReactNode {
  const run = useShownRun((shown) => shown);
  return (
    <>
      {run ? (
        <Overview run={run} />
      ) : (
        <Empty icon={Play} title="No run on the board">
          Type a message under the board. Runs from a chat, the terminal or the API show here too.
        </Empty>
      )}
      <History />
    </>
  );
}

function Overview({ run }: { run: RunView }): ReactNode {
  const editor = useEditor();
  const hash = useEditorState(({ draft }) => draft.disk?.hash);
  const used = run.versions.find(({ kind, id }) => kind === "pipeline" && id === editor.id);
  const failed = [...run.steps.values()].findLast(
    ({ parent, status, port }) => parent === null && status === "failed" && port === null,
  );
  const part = run.editor?.only
    ? `Only ${run.editor.only} ran.`
    : run.editor?.from
      ? `It ran from ${run.editor.from} on.`
      : null;
  const download = (
    <a
      className="button ghost compact"
      href={path`/api/runs/${run.id}/export`}
      download={`${editor.id}-${run.id}.json`}
    >
      <Download /> Export
    </a>
  );
  return (
    <>
      <div className="inspector-section stack">
        {run.approvals.map((approval) => (
          <ApprovalCard key={approval.id} approval={approval} />
        ))}
        <Notices steps={run.steps.values()} />
        {run.error && (
          <Notice tone={run.status === "interrupted" ? "warn" : "danger"}>
            <p>{run.error}</p>
            {failed && editor.stage(failed.id) && (
              <div className="problem-actions">
                <Button compact onClick={() => editor.show(failed.id)}>
                  Show {failed.id}
                </Button>
              </div>
            )}
          </Notice>
        )}
      </div>
      <Section title="Message" action={download}>
        {run.message !== "" && <p className="verbatim run-message">{run.message}</p>}
        <Files label="Attachments" files={run.attachments} />
        {part && <p className="small muted">{part}</p>}
        {used && used.hash !== hash && (
          <p className="small muted">The pipeline's file has changed since this run began.</p>
        )}
      </Section>
      {run.output !== null && (
        <Section title="Result" action={<CopyButton text={run.output} />}>
          <Result text={run.output} />
        </Section>
      )}
      <div className="inspector-section">
        <RunFiles run={run} />
      </div>
    </>
  );
}

function History(): ReactNode {
  const editor = useEditor();
  const shown = useEditorState((state) => state.run);
  const {
    items: runs = [],
    error,
    showMore,
  } = usePages(["runs", editor.id], async (before) => (await api.runs({ pipeline: editor.id, before })).runs);
  function show(run: string): void {
    // Clears a message that was already run, or it would count as typed for the run that is now shown.
    if (holdsMessageOf(editor, runs)) replaceMessage(editor.id, "", []);
    editor.set({ run });
  }
  if (runs.length === 0 && !error) return null;
  return (
    <Section title="Runs">
      <Failure error={error} />
      <ul className="run-list">
        {runs.map(({ id, status, created_at, ...run }) => (
          <li key={id}>
            <button
              type="button"
              className="row"
              aria-current={id === shown || undefined}
              onClick={() => show(id)}
            >
              <StatusIcon status={status} />
              <span className="grow truncate">{messageLabel(run).slice(0, 120)}</span>
              <span className="figures">{ago(created_at)}</span>
            </button>
          </li>
        ))}
      </ul>
      {showMore && (
        <Button compact onClick={showMore}>
          Show older
        </Button>
      )}
    </Section>
  );
}
