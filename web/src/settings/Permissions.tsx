import { ShieldCheck } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../api/client";
import type { Tier } from "../api/types.gen";
import { useResource } from "../state/cache";
import { useLive } from "../state/store";
import { Button } from "../ui/Button";
import { Empty, Failure } from "../ui/basics";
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

export function Permissions(): ReactNode {
  const tier = useLive((state) => state.status?.permissions);
  const { value, error, reload } = useResource("standingApprovals");
  const task = useTask();
  return (
    <>
      <Section title="Tier">
        {Object.entries(TIERS).map(([permissions, text]) => (
          <label key={permissions} className="row">
            <input
              type="radio"
              name="tier"
              checked={permissions === tier}
              onChange={() => task.run(() => changeConfig((config) => ({ ...config, permissions })))}
            />
            {text}
          </label>
        ))}
      </Section>
      <Section title="Standing approvals">
        <Failure error={task.error ?? error} />
        <ul className="rows">
          {value?.standing.map(({ id, tool, skill, created_at }) => (
            <li key={id}>
              <KindIcon kind="tool" />
              <div className="grow">
                <code>{tool}</code>
                <p className="small muted">
                  {skill === null ? "In one conversation" : `Always for ${skill}`} · {ago(created_at)}
                </p>
              </div>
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
              An approval for a whole conversation, or always for a skill, is listed here until you revoke it.
            </p>
          </Empty>
        )}
      </Section>
    </>
  );
}
