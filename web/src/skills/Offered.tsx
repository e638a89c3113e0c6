// One skill of a source: what it asks for, what it would replace, and every file that comes with it.

import { type ReactNode, useId, useRef } from "react";
import { api } from "../api/client";
import type { InstallItem, OfferedFile, OfferedSkill } from "../api/types.gen";
import { useCached } from "../state/cache";
import { Badge, Failure, Notice, Spinner } from "../ui/basics";
import { Code } from "../ui/Code";
import { Diagnostics, Sentence } from "../ui/Diagnostics";
import { Fold } from "../ui/Fold";
import { count, showInvisible } from "../ui/format";

/** Installing it would change no file. */
const isInstalled = (skill: InstallItem): boolean => skill.diff === "";

/** Whether it can be chosen. */
export const isChoosable = (skill: InstallItem): boolean => !skill.blocked && !isInstalled(skill);

type Props = { source: string; skill: InstallItem; chosen: boolean; onChoose: (chosen: boolean) => void };

export function Offered({ source, skill, chosen, onChoose }: Props): ReactNode {
  const current = isInstalled(skill);
  const scripts = skill.resources.filter(({ script }) => script);
  const texts = useRef<Promise<OfferedFile[]>>(null);

  /** Fetches the source once more, for this skill's texts alone. */
  async function textOf(file: OfferedFile): Promise<string | null> {
    texts.current ??= fetchTexts(source, skill).catch((failure: unknown) => {
      texts.current = null;
      throw failure;
    });
    return (await texts.current).find(({ path }) => path === file.path)?.text ?? null;
  }

  const summary = (
    <Summary skill={skill}>
      {current && <Badge tone="ok">Installed already</Badge>}
      {scripts.length > 0 && <Badge tone="warn">{count(scripts.length, "script")}</Badge>}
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
          {[...scripts, ...skill.resources.filter(({ script }) => !script)].map((file) => (
            <Resource key={file.path} file={file} read={() => textOf(file)} />
          ))}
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

async function fetchTexts(source: string, { id, hash }: InstallItem): Promise<OfferedFile[]> {
  const [again] = (await api.previewInstall({ source, skills: [id], texts: true })).skills;
  if (again?.hash !== hash) throw new Error("The source has changed. Preview it again.");
  return again.resources;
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

type Read = () => Promise<string | null>;

function Resource({ file, read }: { file: OfferedFile; read: Read }): ReactNode {
  const summary = (
    <>
      <code className="truncate">{showInvisible(file.path)}</code>
      {file.script && <Badge tone="warn">Script</Badge>}
      <span className="grow small muted">{count(file.size, "byte")}</span>
    </>
  );
  return (
    <Fold summary={summary}>
      <Text read={read} />
    </Fold>
  );
}

function Text({ read }: { read: Read }): ReactNode {
  const { value: text, error } = useCached(["previewInstall", useId()], read);
  if (text === undefined) return error ? <Failure error={error} /> : <Spinner />;
  return text === null ? <p className="small muted">It is not text.</p> : <Code text={showInvisible(text)} />;
}
