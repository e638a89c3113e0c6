// One skill of a source: what it asks for, what it would replace, and every file that comes with it.

import type { ReactNode } from "react";
import type { InstallItem, InstallPreview, OfferedSkill } from "../api/types.gen";
import { type Loaded, useResource } from "../state/cache";
import { Badge, Failure, Notice, Spinner } from "../ui/basics";
import { Code } from "../ui/Code";
import { Diagnostics, Sentence } from "../ui/Diagnostics";
import { Fold } from "../ui/Fold";
import { count, showInvisible } from "../ui/format";
import { missingFrom } from "./lacking";
import { NeedList } from "./NeedList";

/** Installing it would change no file. */
const isInstalled = (skill: InstallItem): boolean => skill.diff === "";

/** Whether it can be chosen. */
export const isChoosable = (skill: InstallItem): boolean => !skill.blocked && !isInstalled(skill);

type Props = { source: string; skill: InstallItem; chosen: boolean; onChoose: (chosen: boolean) => void };

export function Offered({ source, skill, chosen, onChoose }: Props): ReactNode {
  const current = isInstalled(skill);
  const scripts = skill.resources.filter(({ script }) => script);
  const missing = missingFrom(skill.needs);

  const summary = (
    <Summary skill={skill}>
      {current && <Badge tone="ok">Installed already</Badge>}
      {scripts.length > 0 && <Badge tone="warn">{count(scripts.length, "script")}</Badge>}
      {missing.length > 0 && (
        <Badge tone="warn" title={missing.join(", ")}>
          {missing.length} missing
        </Badge>
      )}
    </Summary>
  );
  return (
    <section className="offered" aria-label={skill.name}>
      <input
        type="checkbox"
        aria-label={`${skill.objection === null ? "Install" : "Replace"} ${skill.name}`}
        disabled={!isChoosable(skill)}
        checked={chosen && isChoosable(skill)}
        onChange={(event) => onChoose(event.target.checked)}
      />
      <div className="stack">
        <Fold summary={summary}>
          <p className="small muted verbatim">
            {count(skill.files, "file")}
            {skill.commit && ` at commit ${skill.commit.slice(0, 12)}`}, copied to {skill.path}
          </p>
          <Diagnostics diagnostics={skill.diagnostics} />
          {skill.needs && <NeedList report={skill.needs} />}
          <Files source={source} skill={skill} />
          {skill.left_out.map(({ path, reason }) => (
            <p key={path} className="small muted verbatim">
              {showInvisible(path)} is left out: it is {reason}.
            </p>
          ))}
          <Code text={showInvisible(skill.content)} />
        </Fold>
        {skill.nested.map((inner) => (
          <Fold key={inner.id} summary={<Summary skill={inner} />}>
            <p className="small muted">It is inside {skill.name}, and comes with it.</p>
            <Code text={showInvisible(inner.content)} />
          </Fold>
        ))}
        {skill.blocked && (
          <Notice tone="danger">
            <Sentence text={`${skill.objection}.`} />
          </Notice>
        )}
        {skill.objection !== null && isChoosable(skill) && (
          <Notice tone={skill.replaces_edits ? "danger" : "warn"}>
            <p>
              <Sentence text={`${skill.objection}.`} />{" "}
              {chosen ? "It will be replaced." : "Tick the box to replace it."}
            </p>
            {skill.diff && (
              <Fold summary="See what would change">
                <Code text={showInvisible(skill.diff)} language="diff" />
              </Fold>
            )}
          </Notice>
        )}
      </div>
    </section>
  );
}

function Summary({ skill, children }: { skill: OfferedSkill; children?: ReactNode }): ReactNode {
  const tools = [...(skill.declared_tools ?? []), ...skill.required_tools].join(", ");
  return (
    <>
      <strong className="truncate">{skill.name}</strong>
      <span className="grow truncate muted">{skill.description}</span>
      {children}
      {skill.ambient && <Badge tone="warn">In every prompt</Badge>}
      {skill.fallback && <Badge tone="warn">Answers by default</Badge>}
      <Badge tone="tool" title={tools}>
        {tools || (skill.declared_tools === null ? "No tool limit" : "No tools")}
      </Badge>
    </>
  );
}

type FilesProps = Pick<Props, "source" | "skill">;

/** The preview of one skill with its files' texts, for which the server fetches the source again. */
function useTexts({ source, skill }: FilesProps, enabled: boolean): Loaded<InstallPreview> {
  return useResource("previewInstall", { source, skills: [skill.id], texts: true }, { enabled });
}

/** Scripts come first. */
function Files(props: FilesProps): ReactNode {
  // Keeps the texts in the cache while one file is closed and the next is opened.
  useTexts(props, false);
  const files = props.skill.resources.toSorted((a, b) => Number(b.script) - Number(a.script));
  return files.map(({ path, script, size }) => {
    const summary = (
      <>
        <code className="truncate">{showInvisible(path)}</code>
        {script && <Badge tone="warn">Script</Badge>}
        <span className="grow small muted">{count(size, "byte")}</span>
      </>
    );
    return (
      <Fold key={path} summary={summary}>
        <Text {...props} path={path} />
      </Fold>
    );
  });
}

function Text(props: FilesProps & { path: string }): ReactNode {
  const { value, error } = useTexts(props, true);
  if (!value) return error ? <Failure error={error} /> : <Spinner />;
  const [fetched] = value.skills;
  if (fetched?.hash !== props.skill.hash)
    return <Failure error="The source has changed. Preview it again." />;
  const text = fetched.resources.find(({ path }) => path === props.path)?.text;
  return typeof text === "string" ? (
    <Code text={showInvisible(text)} />
  ) : (
    <p className="small muted">It is not text.</p>
  );
}
