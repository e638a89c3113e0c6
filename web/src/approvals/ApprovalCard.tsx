import "./approvals.css";
import { Globe, ShieldAlert } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../api/client";
import type { Approval, ApprovalScope, Decision } from "../api/types.gen";
import { hostsOf } from "../sandbox/hosts";
import { draftKeys, useDraft, writeDraft } from "../state/drafts";
import { useLive, useSkill } from "../state/store";
import { Button } from "../ui/Button";
import { Failure, Notice } from "../ui/basics";
import { Code } from "../ui/Code";
import { showInvisible } from "../ui/format";
import { KindIcon } from "../ui/kinds";
import { useArmed } from "../ui/once";
import { submitting, useTask } from "../ui/requests";

/** The answer or the edited text, and the reason for a denial. */
type Typed = { text?: string; reason?: string };

const DRAFTS = "approval.";

/** Ends this approval's draft, and those of any that were answered elsewhere. */
function forgetAnswered(answered: string): void {
  const { approvals } = useLive.getState();
  for (const key of draftKeys(DRAFTS)) {
    const id = key.slice(DRAFTS.length);
    if (id === answered || !approvals.has(id)) writeDraft(key, undefined);
  }
}

/** What approving a host would allow. */
function reachOf(scope: ApprovalScope, hosts: string[], holder: string | null): string {
  const who = {
    once: "only this command",
    conversation: "any command of this conversation",
    always: `any command of ${holder}`,
  };
  return `If you approve, ${who[scope]} can exchange data with ${hosts.length > 1 ? "these hosts" : "this host"}.`;
}

/** Shows exactly what waits for a person, and takes their answer. */
export function ApprovalCard({ approval }: { approval: Approval }): ReactNode {
  const { kind, preview } = approval;
  const skill = useSkill(approval.skill)?.name ?? approval.skill;
  /** Who an approval can stand for. */
  const holder = approval.stage ? `the stage ${approval.stage.stage}` : skill;
  const task = useTask();
  // Any approval that comes or goes can move this one to where the pointer rests.
  const armed = useArmed(useLive((state) => [...state.approvals.keys()].join()));
  const [draft, setDraft] = useDraft<Typed>(DRAFTS + approval.id);
  const { text = kind === "review" ? preview.text : "", reason = "" } = draft ?? {};
  const [denying, setDenying] = useState(false);
  const [scope, setScope] = useState<ApprovalScope>("once");
  function decide(decision: Decision): void {
    if (armed || decision.decision === "deny")
      void task.run(() => api.decide(approval.id, decision).then(() => forgetAnswered(approval.id)));
  }
  const typed = kind === "question" || (kind === "review" && text !== preview.text);
  const hosts = hostsOf(approval.tool);
  const wish = hosts ? "runs a command that wants the network" : `wants to use ${approval.tool}`;

  return (
    <section
      className="approval card stack"
      data-private={hosts?.isPrivate || undefined}
      aria-label={`Approval: ${preview.title}`}
    >
      <header className="row">
        {hosts?.isPrivate ? (
          <KindIcon kind="approval" icon={ShieldAlert} tone="danger" />
        ) : (
          <KindIcon kind="approval" icon={hosts && Globe} />
        )}
        <div className="grow">
          <h3 className="verbatim">{showInvisible(preview.title)}</h3>
          <p className="small muted">
            {skill ?? (kind === "review" || approval.stage ? "The pipeline" : hosts ? "A step" : "The model")}{" "}
            {kind === "question" || kind === "review" ? "asks you" : wish}
          </p>
        </div>
      </header>
      {hosts?.isPrivate && (
        <Notice tone="danger">
          <strong>Private address.</strong> It is in your own network, where a router or an internal service
          may trust whoever connects.
        </Notice>
      )}
      {kind === "question" && preview.text !== preview.title && <p className="verbatim">{preview.text}</p>}
      {(kind === "call" || kind === "single_call") && preview.text && (
        <Code text={showInvisible(preview.text)} language={preview.format === "diff" ? "diff" : undefined} />
      )}
      {hosts && <p className="small muted">{reachOf(scope, hosts.names, holder)}</p>}
      {approval.stage && scope === "always" && (
        <p className="small muted">It holds for any input, until the stage is edited.</p>
      )}
      <fieldset className="stack" disabled={task.busy}>
        {approval.options.length > 0 && (
          <div className="wrap">
            {[...new Set(approval.options)].map((option) => (
              <Button
                key={option}
                className="approval-option"
                aria-disabled={!armed}
                onClick={() => decide({ decision: "approve", text: option })}
              >
                {option}
              </Button>
            ))}
          </div>
        )}
        {(kind === "question" || kind === "review") && (
          <textarea
            className="input"
            rows={kind === "review" ? 6 : 2}
            aria-label={kind === "review" ? "Text to review" : "Your answer"}
            placeholder={kind === "review" ? undefined : "Your answer"}
            value={text}
            onChange={(event) => setDraft({ ...draft, text: event.target.value })}
          />
        )}
        {denying ? (
          <Denial
            reason={reason}
            onChange={(reason) => setDraft({ ...draft, reason })}
            onBack={() => setDenying(false)}
            onDeny={() => decide({ decision: "deny", reason: reason.trim() || undefined })}
          />
        ) : (
          <div className="actions">
            {kind === "call" && (
              <select
                className="input approval-scope"
                aria-label="How long the approval holds"
                value={scope}
                onChange={(event) => setScope(event.target.value as ApprovalScope)}
              >
                <option value="once">Just this once</option>
                <option value="conversation">For this conversation</option>
                {holder && <option value="always">Always for {holder}</option>}
              </select>
            )}
            {hosts ? (
              // The command only finds that there is no such host, so a reason would reach nobody.
              <Button aria-disabled={!armed} onClick={() => armed && decide({ decision: "deny" })}>
                Deny
              </Button>
            ) : (
              <Button onClick={() => setDenying(true)}>{kind === "question" ? "Decline…" : "Deny…"}</Button>
            )}
            <Button
              variant="primary"
              aria-disabled={!armed}
              disabled={kind === "question" && text.trim() === ""}
              onClick={() => decide({ decision: "approve", scope, text: typed ? text : undefined })}
            >
              {kind === "question" ? "Answer" : "Approve"}
            </Button>
          </div>
        )}
      </fieldset>
      <Failure error={task.error} />
    </section>
  );
}

type DenialProps = {
  reason: string;
  onChange: (reason: string) => void;
  onBack: () => void;
  onDeny: () => void;
};

function Denial({ reason, onChange, onBack, onDeny }: DenialProps): ReactNode {
  return (
    <form className="stack" onSubmit={submitting(onDeny)}>
      <input
        className="input"
        aria-label="Reason"
        placeholder="Say why, or what to do instead (optional)"
        // biome-ignore lint/a11y/noAutofocus: it replaces the button that had the focus
        autoFocus
        value={reason}
        onChange={(event) => onChange(event.target.value)}
      />
      <div className="actions">
        <Button variant="ghost" onClick={onBack}>
          Back
        </Button>
        <Button variant="danger" type="submit">
          Deny
        </Button>
      </div>
    </form>
  );
}
