import { X } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { Link } from "wouter";
import { path } from "../../api/client";
import type { Stage } from "../../api/types.gen";
import { useLive, useSkill } from "../../state/store";
import { Button, IconButton } from "../../ui/Button";
import { SelectField } from "../../ui/SelectField";
import { useEditor, useEditorState } from "../context";
import { nodeName } from "../describe";
import { ancestorsOf, idsOf } from "../model/graph";
import { firstArguments } from "../model/parameters";
import { doesWork, idProblem, kindOf, reference } from "../model/stage";
import { type Change, patched } from "../model/values";
import { BranchSettings } from "./BranchSettings";
import { ConditionFields } from "./ConditionFields";
import { JsonField, NameField, NumberField, Section, TextField } from "./fields";
import { Problems, UnparsedTexts } from "./Problems";
import { ToolArguments } from "./ToolArguments";
import { ToolLimit } from "./ToolLimit";

type Props = { stage: Stage; update: (change: Change<Stage>) => void };

const NAMES_OFFERED = 8;

export function StageSettings({ stage }: { stage: Stage }): ReactNode {
  const editor = useEditor();
  const { id } = stage;
  const props: Props = { stage, update: (change) => editor.update(id, change) };
  const kind = kindOf(stage);
  const callsModel = kind === "skill" || kind === "pipeline" || stage.branch?.ask !== undefined;
  return (
    <>
      <Problems stage={id} />
      <div className="inspector-section stack">
        <NameField
          label="Id"
          at={[id, "id"]}
          value={id}
          problem={(name) => idProblem(name, idsOf(editor.file))}
          onChange={(name) => editor.rename(id, name)}
        />
        <Action {...props} />
      </div>
      {stage.branch && <BranchSettings id={id} branch={stage.branch} />}
      {kind === "tool" && <ToolArguments stage={stage} />}
      {(kind === "skill" || kind === "pipeline") && <ToolLimit stage={stage} />}
      <Input {...props} />
      {doesWork(stage) && <Repeat {...props} />}
      {(doesWork(stage) || callsModel) && (
        <Section title="Running">
          {callsModel && (
            <TextField
              label="Model"
              placeholder={kind === "skill" ? "The skill's, or the default" : "The default"}
              value={stage.model}
              onChange={(model) => props.update({ model })}
            />
          )}
          <div className="field-pair">
            <NumberField
              label="Timeout in seconds"
              at={[id, "timeout"]}
              placeholder="None"
              min={0.001}
              value={stage.timeout}
              onChange={(timeout) => props.update({ timeout })}
            />
            <NumberField
              label="Retries"
              at={[id, "retries"]}
              placeholder="0"
              min={0}
              whole
              value={stage.retries}
              onChange={(retries) => props.update({ retries })}
            />
          </div>
          {kind === "skill" && (
            <label className="row">
              <input
                type="checkbox"
                checked={stage.allow_truncated ?? false}
                onChange={({ target }) => props.update({ allow_truncated: target.checked || undefined })}
              />
              Hand on a reply that was cut short
            </label>
          )}
          {doesWork(stage) && (
            <JsonField
              label="Output schema"
              at={[id, "schema"]}
              hint="A JSON Schema. An output that breaks it is a failure."
              placeholder={'{ "type": "object" }'}
              value={stage.schema}
              onChange={(schema) => props.update({ schema })}
            />
          )}
        </Section>
      )}
      <UnparsedTexts stage={id} />
    </>
  );
}

/** The one key that says what the stage does. */
function Action({ stage, update }: Props): ReactNode {
  const editor = useEditor();
  const skill = useSkill(stage.skill);
  const skills = useLive((s) => s.defaultSkills);
  const tools = useLive((s) => s.tools);
  const pipelines = useLive((s) => s.pipelines);
  const channels = useLive((s) => s.channels);
  const listed = (names: Iterable<string>): Record<string, string> =>
    Object.fromEntries([...names].map((name) => [name, name]));
  const connected = Object.fromEntries(channels.map(({ id, label }) => [id, label]));
  switch (kindOf(stage)) {
    case "skill":
      return (
        <TextField
          label="Skill"
          hint={skill?.description}
          suggestions={[...skills.keys()]}
          value={stage.skill}
          onChange={(name = "") => update({ skill: name })}
        />
      );
    case "tool":
      return (
        <SelectField
          label="Tool"
          hint={tools.find(({ name }) => name === stage.tool)?.description}
          choices={listed(tools.map(({ name }) => name))}
          value={stage.tool ?? ""}
          onChange={(tool) => {
            const earlier = editor.switchChoice(
              stage.id,
              `tool ${stage.tool}`,
              { args: stage.args },
              `tool ${tool}`,
            );
            update({ tool, args: earlier?.args ?? firstArguments(tools.find(({ name }) => name === tool)) });
          }}
        />
      );
    case "pipeline":
      return (
        <SelectField
          label="Pipeline"
          hint={<Link href={path`/pipelines/${stage.pipeline ?? ""}`}>Open it</Link>}
          choices={listed([...pipelines.keys()].filter((id) => id !== editor.id))}
          value={stage.pipeline ?? ""}
          onChange={(pipeline) => update({ pipeline })}
        />
      );
    case "join":
      return (
        <SelectField
          label="Gathers as"
          choices={{ text: "Text, under a heading for each stage", json: "One JSON object, by stage id" }}
          value={stage.join ?? "text"}
          onChange={(join) => update({ join })}
        />
      );
    case "approval":
      return (
        <TextField
          label="Question"
          multiline
          hint="A person approves, edits or rejects the input. A rejection leaves through rejected."
          value={stage.approval}
          onChange={(approval = "") => update({ approval })}
        />
      );
    case "from":
      return (
        <SelectField
          label="Passes on messages from"
          choices={{ any: "Any source", ...connected, webhook: "A webhook", schedule: "A schedule" }}
          value={stage.from ?? ""}
          onChange={(from) => update({ from })}
        />
      );
    case "to":
      return (
        <SelectField
          label="Sends its input to"
          choices={{ reply: "The channel that the message came from", ...connected }}
          value={stage.to ?? ""}
          onChange={(to) => update({ to })}
        />
      );
    case "branch":
      return null;
  }
}

/** The wires in, and the template that shapes what they bring. */
function Input({ stage, update }: Props): ReactNode {
  const editor = useEditor();
  const field = useRef<HTMLTextAreaElement>(null);
  const wires = [...useEditorState((state) => state.scene.wires).values()].filter(
    ({ to }) => to === stage.id,
  );
  const earlier = [...ancestorsOf(editor.file, stage.id)].slice(0, NAMES_OFFERED);
  const names = [
    "input",
    "message",
    ...(stage.for_each ? ["item", "index"] : []),
    ...earlier,
    // A file that is written by hand can give a stage this id.
    editor.stage("files") ? "files:input" : "files",
    ...["message", ...earlier].filter((name) => name !== "files").map((name) => `files:${name}`),
  ];
  function insert(name: string): void {
    const area = field.current;
    if (!area) return;
    area.focus();
    area.setRangeText(`{{${name}}}`, area.selectionStart, area.selectionEnd, "end");
    update({ input: area.value });
  }
  if (stage.from !== undefined) return null;
  return (
    <Section title="Input">
      <ul className="wrap" aria-label="Wires in">
        <li className="muted">{wires.length > 0 ? "From" : "Nothing leads here."}</li>
        {wires.map(({ id, from, way }) => (
          <li key={id} className="wire-chip">
            <Button compact variant="ghost" onClick={() => editor.show(from)}>
              {reference(nodeName(from), way)}
            </Button>
            <IconButton
              icon={X}
              compact
              label={`Disconnect ${reference(nodeName(from), way)}`}
              onClick={() => editor.remove(new Set([id]))}
            />
          </li>
        ))}
      </ul>
      {stage.tool === undefined && (
        <>
          <TextField
            ref={field}
            label="Template"
            multiline
            placeholder={stage.for_each ? "{{item}}" : "{{input}}"}
            value={stage.input}
            onChange={(input) => update({ input })}
          />
          <div className="wrap">
            {names.map((name) => (
              <button
                key={name}
                type="button"
                className="badge mono"
                aria-label={`Insert {{${name}}}`}
                onClick={() => insert(name)}
              >{`{{${name}}}`}</button>
            ))}
          </div>
        </>
      )}
    </Section>
  );
}

function Repeat({ stage: { id, for_each: each, loop }, update }: Props): ReactNode {
  const editor = useEditor();
  const current = each ? (each.files ? "files" : "each") : loop ? "loop" : "once";
  function choose(way: typeof current): void {
    const earlier = editor.switchChoice(id, current, { for_each: each, loop }, way);
    update({
      for_each:
        way === "each" || way === "files"
          ? (earlier?.for_each ?? (way === "files" ? { files: true } : {}))
          : undefined,
      loop: way === "loop" ? (earlier?.loop ?? { max: 3 }) : undefined,
    });
  }
  return (
    <Section title="Repeat">
      <SelectField
        label="Runs"
        value={current}
        choices={{
          once: "Once",
          each: "For each item of a list",
          files: "For each file",
          loop: "In a loop, on its own output",
        }}
        onChange={choose}
      />
      {each?.files && (
        <p className="small muted">
          {"It runs once for each file that comes in. {{item}} is the file's path."}
        </p>
      )}
      {each && (
        <div className="field-pair">
          {!each.files && (
            <TextField
              label="Field with the list"
              placeholder="The whole input"
              value={each.field}
              onChange={(field) => update({ for_each: patched(each, { field }) })}
            />
          )}
          <NumberField
            label="Items at once"
            at={[id, "for_each", "concurrency"]}
            placeholder="4"
            min={1}
            whole
            value={each.concurrency}
            onChange={(concurrency) => update({ for_each: patched(each, { concurrency }) })}
          />
        </div>
      )}
      {loop && (
        <>
          <NumberField
            label="Most rounds"
            at={[id, "loop", "max"]}
            min={1}
            whole
            required
            value={loop.max}
            onChange={(max = 1) => update({ loop: { ...loop, max } })}
          />
          <p className="small muted">It ends early when a round's output passes these tests.</p>
          <ConditionFields
            value={loop.until}
            onChange={(until) => update({ loop: patched(loop, { until }) })}
          />
        </>
      )}
    </Section>
  );
}
