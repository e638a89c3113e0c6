import type { ReactNode } from "react";
import type { Condition, JsonValue } from "../../api/types.gen";
import { parseJson, patched } from "../model/values";
import { ParsedField, TextField } from "./fields";

/** `3` and `true` are JSON values, and whatever is not JSON is text. */
function read(text: string): { value: JsonValue | undefined } {
  const parsed = parseJson(text);
  return {
    value: "value" in parsed && parsed.value !== null ? (parsed.value as JsonValue) : text || undefined,
  };
}

function write(value: JsonValue): string {
  return typeof value === "string" && read(value).value === value ? value : JSON.stringify(value);
}

type Props = { value: Condition | undefined; onChange: (value: Condition | undefined) => void };

export function ConditionFields({ value = {}, onChange }: Props): ReactNode {
  function change(part: Condition): void {
    const next = patched(value, part);
    onChange(Object.keys(next).length > 0 ? next : undefined);
  }
  return (
    <>
      <TextField
        label="JSON field"
        placeholder="The whole text"
        value={value.field}
        onChange={(field) => change({ field })}
      />
      <div className="field-pair">
        <TextField label="Contains" value={value.contains} onChange={(contains) => change({ contains })} />
        <ParsedField
          label="Equals"
          value={value.equals}
          read={read}
          write={write}
          onChange={(equals) => change({ equals })}
        />
      </div>
    </>
  );
}
