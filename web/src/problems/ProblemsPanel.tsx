import { CircleCheck } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { Link } from "wouter";
import { path } from "../api/client";
import type { Diagnostic } from "../api/types.gen";
import { settingsOf } from "../channels/describe";
import { OpenInEditor } from "../skills/OpenInEditor";
import { RoutingMisses } from "../skills/RoutingMisses";
import { editorOf } from "../skills/UnsavedEdits";
import { useLive } from "../state/store";
import { Button } from "../ui/Button";
import { Empty, Notice } from "../ui/basics";
import { Diagnostics } from "../ui/Diagnostics";
import { fileName } from "../ui/format";
import { Panel } from "../ui/Panel";

const PAGE = 50;
const URGENCY = { error: 0, warning: 1, info: 3 };
const TESTS_URGENCY = 2;

type Entry = {
  key: string;
  urgency: number;
  title: string;
  href?: string;
  file?: Diagnostic;
  body: ReactNode;
};

/** The editor is for skills. The other files with diagnostics are commands, pipelines and the configuration. */
const isSkillFile = (file: string): boolean =>
  /\.(md|ya?ml)$/i.test(file) && !/[\\/](?:(?:commands|pipelines)[\\/][^\\/]+|config\.ya?ml)$/.test(file);

export default function ProblemsPanel(): ReactNode {
  const diagnostics = useLive((state) => state.diagnostics);
  const tests = useLive((state) => state.tests);
  const skills = useLive((state) => state.skills);
  const pipelines = useLive((state) => state.pipelines);
  const channels = useLive((state) => state.channels);
  const [shown, setShown] = useState(PAGE);

  const entries = useMemo(() => {
    const owners = new Map([
      ...[...skills.values()].map((skill) => [skill.path, path`/skills/${skill.id}`] as const),
      ...[...pipelines.values()].map((pipeline) => [pipeline.path, path`/pipelines/${pipeline.id}`] as const),
    ]);
    const all: Entry[] = [...diagnostics].map(([file, found]) => ({
      key: file,
      title: fileName(file),
      href: owners.get(file),
      file: found[0],
      urgency: Math.min(...found.map(({ severity }) => URGENCY[severity])),
      body: <Diagnostics diagnostics={found} />,
    }));
    for (const { id, misses } of tests.values()) {
      const body = <RoutingMisses misses={misses} />;
      const title = `Routing tests of ${skills.get(id)?.name ?? id}`;
      if (misses.length > 0)
        all.push({ key: `tests:${id}`, urgency: TESTS_URGENCY, title, href: path`/skills/${id}`, body });
    }
    for (const { id, label, problem } of channels) {
      const body = <Notice tone="warn">{problem}</Notice>;
      if (problem)
        all.push({
          key: `channel:${id}`,
          urgency: URGENCY.warning,
          title: label,
          href: settingsOf(id),
          body,
        });
    }
    return all.sort((a, b) => a.urgency - b.urgency);
  }, [diagnostics, tests, skills, pipelines, channels]);

  return (
    <Panel title="Problems">
      {entries.slice(0, shown).map(({ key, title, href, file, body }) => (
        <div key={key} className="stack">
          <div className="row">
            <div className="grow">
              <h3 className="truncate">{href ? <Link href={href}>{title}</Link> : title}</h3>
              {file && <p className="small muted verbatim">{file.path}</p>}
            </div>
            {file && isSkillFile(file.path) && (
              <Link href={editorOf(file.path)} className="button compact">
                Edit
              </Link>
            )}
            {file && <OpenInEditor path={file.path} line={file.line} />}
          </div>
          {body}
        </div>
      ))}
      {entries.length > shown && (
        <Button onClick={() => setShown(shown + PAGE)}>Show more ({entries.length - shown} left)</Button>
      )}
      {entries.length === 0 && (
        <Empty icon={CircleCheck} title="No problems">
          <p>
            A file that does not load, or an example that reaches the wrong skill, shows here as soon as it is
            saved.
          </p>
        </Empty>
      )}
    </Panel>
  );
}
