import type { ReactNode } from "react";
import type { SkillInfo } from "../api/types.gen";
import { useResource } from "../state/cache";
import { Badge } from "../ui/basics";

/** Where a skill came from. */
export function Provenance({ skill, agent }: { skill: SkillInfo; agent: string | undefined }): ReactNode {
  const { value, error } = useResource("provenance", { id: skill.id, agent });
  if (!value) return error;
  if (!value.installed) return value.bundled ? "Ships with Skillwire" : "A local file";
  const { source, ref, commit, intact } = value.installed;
  return (
    <>
      <p>{source}</p>
      <p className="wrap small muted">
        {ref && <span>{ref}</span>}
        {commit && <code title={commit}>{commit.slice(0, 12)}</code>}
        <Badge tone={intact ? "ok" : "warn"}>{intact ? "As installed" : "Changed since the install"}</Badge>
      </p>
    </>
  );
}
