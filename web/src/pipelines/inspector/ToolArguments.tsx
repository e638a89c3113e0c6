import { type ReactNode, useState } from "react";
import type { JsonValue, Stage } from "../../api/types.gen";
import { useLive } from "../../state/store";
import { Button } from "../../ui/Button";
import { useEditor, useEditorState } from "../context";
import { parametersOf } from "../model/parameters";
import { isRecord, own, patched } from "../model/values";
import { JsonField, Section, TextField, ValueField } from "./fields";

/** A field for each of the tool's parameters, or all of them as JSON. */
export function ToolArguments({ stage: { id, tool, args = {} } }: { stage: Stage }): ReactNode {
  const editor = useEditor();
  const parameters = parametersOf(useLive(({ tools }) => tools.find(({ name }) => name === tool)));
  const [wantsJson, setWantsJson] = useState(false);
  const unparsed = useEditorState(() => editor.unparsedAt(id, ["args"]));
  const fits =
    !unparsed &&
    isRecord(args) &&
    Object.keys(args).every((key) => parameters.some(({ name }) => name === key));
  const toggle = (
    <Button compact variant="ghost" aria-pressed={wantsJson} onClick={() => setWantsJson(!wantsJson)}>
      JSON
    </Button>
  );
  return (
    <Section title="Arguments" action={fits && toggle}>
      {fits && !wantsJson ? (
        parameters.map(({ name, description, required, isText }) => {
          const value = own(args, name);
          const props = {
            label: name,
            hint: description,
            placeholder: required ? "Required" : "Optional",
            onChange: (next: JsonValue | undefined) =>
              editor.update(id, { args: patched(args, { [name]: next }) }),
          };
          return isText && (value === undefined || typeof value === "string") ? (
            <TextField key={name} multiline value={value} {...props} />
          ) : (
            <ValueField key={name} value={value} {...props} />
          );
        })
      ) : (
        <JsonField
          label="Arguments as JSON"
          at={[id, "args"]}
          value={args}
          onChange={(next) => {
            setWantsJson(true);
            editor.update(id, { args: next });
          }}
        />
      )}
      <p className="small muted">
        {
          "Each text is a template, with {{input}}, {{message}} and the ids of earlier stages. {{files}} and {{files:STAGE}} give paths."
        }
      </p>
    </Section>
  );
}
