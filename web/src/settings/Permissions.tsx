import { Globe, ShieldAlert, ShieldCheck } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { api } from "../api/client";
import type { StandingApproval, Tier } from "../api/types.gen";
import { hostsOf } from "../sandbox/hosts";
import { useResource } from "../state/cache";
import { useLive } from "../state/store";
import { Button } from "../ui/Button";
import { Badge, Empty, Failure } from "../ui/basics";
import { ago } from "../ui/format";
import { KindIcon } from "../ui/kinds";
import { Section } from "../ui/Panel";
import { useTask } from "../ui/requests";
import { changeConfig } from "./config";

const TIERS: Record<Tier, string> = {
  restricted: "Restricted: models get only the tools that read.",
  supervised: "Supervised: a tool with effects waits for your approval.",
  autonomous: "Autonomous: tools with effects run without asking.",
};

function TierChoice(): ReactNode {
  const tier = useLive((state) => state.status?.permissions);
  const [pending, setPending] = useState<string>();
  const latest = useRef("");
  const task = useTask();

  /** Arrow keys choose faster than the server saves, and the last choice must be the one that holds. */
  async function saveLatest(): Promise<void> {
    const permissions = latest.current;
    await changeConfig((config) => ({ ...config, permissions }));
    if (latest.current !== permissions) await saveLatest();
  }

  function choose(permissions: string): void {
    latest.current = permissions;
    setPending(permissions);
    void task.run(() => saveLatest().finally(() => setPending(undefined)));
  }

  return (
    <Section title="Tier">
      {Object.entries(TIERS).map(([name, text]) => (
        <label key={name} className="row">
          <input
            type="radio"
            name="tier"
            checked={name === (pending ?? tier)}
            onChange={() => choose(name)}
          />
          {text}
        </label>
      ))}
      <Failure error={task.error} />
    </Section>
  );
}

/** The tool or the hosts that an approval stands for, above `children`. */
function Allowed({ tool, children }: { tool: string; children: ReactNode }): ReactNode {
  const hosts = hostsOf(tool);
  return (
    <>
      {hosts?.isPrivate ? (
        <KindIcon kind="tool" icon={ShieldAlert} tone="danger" />
      ) : (
        <KindIcon kind="tool" icon={hosts && Globe} />
      )}
      <div className="grow verbatim">
        {hosts ? `Commands may reach ${hosts.names.join(" and ")} ` : <code>{tool}</code>}
        {hosts?.isPrivate && <Badge tone="danger">Private address</Badge>}
        {children}
      </div>
    </>
  );
}

function reachOf({ skill, stage }: Pick<StandingApproval, "skill" | "stage">): string {
  if (stage) return `Always for the stage ${stage.stage} of ${stage.pipeline}, as it was written then`;
  return skill === null ? "In one conversation" : `Always for ${skill}`;
}

export function Permissions(): ReactNode {
  const { value, error, reload } = useResource("standingApprovals");
  const task = useTask();
  return (
    <>
      <TierChoice />
      <Section title="Standing approvals">
        <Failure error={task.error ?? error} />
        <ul className="rows">
          {value?.standing.map(({ id, tool, created_at, ...holder }) => (
            <li key={id}>
              <Allowed tool={tool}>
                <p className="small muted">
                  {reachOf(holder)} · {ago(created_at)}
                </p>
              </Allowed>
              <Button
                compact
                disabled={task.busy}
                onClick={() => task.run(() => api.revokeApproval(id).then(reload))}
              >
                Revoke
              </Button>
            </li>
          ))}
        </ul>
        {value?.standing.length === 0 && (
          <Empty icon={ShieldCheck} title="No standing approvals">
            <p>
              An approval for a whole conversation, or always for a skill or a tool stage, is listed here
              until you revoke it.
            </p>
          </Empty>
        )}
      </Section>
    </>
  );
}
