// Installs skills from a git repository, after showing what they ask for.

import { type ReactNode, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { api } from "../api/client";
import type { InstallItem, InstallPreview } from "../api/types.gen";
import { Button } from "../ui/Button";
import { Badge, Failure, Notice, Spinner } from "../ui/basics";
import { Code } from "../ui/Code";
import { Diagnostics } from "../ui/Diagnostics";
import { Fold } from "../ui/Fold";
import { count, unmask } from "../ui/format";
import { submitting, useTask } from "../ui/requests";
import { toast } from "../ui/toasts";

export function Install(): ReactNode {
  const [source, setSource] = useState("");
  const [offer, setOffer] = useState<{ source: string; preview: InstallPreview }>();
  const task = useTask();
  const preview = offer?.source === source ? offer.preview : undefined;
  const objections = preview?.skills.flatMap(({ objection }) => objection ?? []) ?? [];

  async function install({ hash, skills }: InstallPreview): Promise<void> {
    await api.install({ source: source.trim(), hash, force: objections.length > 0 });
    toast(`Installed ${count(skills.length, "skill")}.`);
    navigate("/");
  }

  return (
    <>
      <form
        className="row"
        onSubmit={submitting(() =>
          task.run(async () =>
            setOffer({ source, preview: await api.previewInstall({ source: source.trim() }) }),
          ),
        )}
      >
        <input
          className="input"
          required
          aria-label="Where to install from"
          placeholder="A git URL, owner/repo, or a folder on the server"
          value={source}
          onChange={(event) => setSource(event.target.value)}
        />
        <Button type="submit" disabled={task.busy}>
          {task.busy && <Spinner />}
          Preview
        </Button>
      </form>
      {preview?.skills.map((skill) => (
        <Offered key={skill.path} skill={skill} />
      ))}
      {preview && <Diagnostics diagnostics={preview.diagnostics} />}
      {preview && preview.passed_over.length > 0 && (
        <p className="small muted">
          Left out unless named in <code>skillwire skills add</code>: {preview.passed_over.join(", ")}.
        </p>
      )}
      {objections.length > 0 && <Notice tone="warn">{objections.join(" ")}</Notice>}
      <Failure error={task.error} />
      {preview && preview.skills.length > 0 && (
        <div className="actions">
          <Button
            variant={objections.length > 0 ? "danger" : "primary"}
            disabled={task.busy}
            onClick={() => task.run(() => install(preview))}
          >
            Install {count(preview.skills.length, "skill")}
            {objections.length > 0 && " anyway"}
          </Button>
        </div>
      )}
    </>
  );
}

function Offered({ skill }: { skill: InstallItem }): ReactNode {
  return [skill, ...skill.nested].map(
    ({ id, name, description, content, ambient, fallback, declared_tools, required_tools }) => {
      const tools = [...(declared_tools ?? []), ...required_tools].join(", ");
      const summary = (
        <>
          <strong className="truncate">{name}</strong>
          <span className="grow truncate muted">{description}</span>
          {ambient && <Badge tone="warn">In every prompt</Badge>}
          {fallback && <Badge tone="warn">Answers by default</Badge>}
          <Badge tone="tool" title={tools}>
            {tools || (declared_tools === null ? "No tool limit" : "No tools")}
          </Badge>
        </>
      );
      return (
        <Fold key={id} summary={summary}>
          <p className="small muted verbatim">
            {count(skill.files, "file")}
            {skill.commit && ` at commit ${skill.commit.slice(0, 12)}`}, copied to {skill.path}
          </p>
          <Diagnostics diagnostics={skill.diagnostics} />
          {skill.diff && <Code text={unmask(skill.diff)} language="diff" />}
          <Code text={unmask(content)} />
        </Fold>
      );
    },
  );
}
