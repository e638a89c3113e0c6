import type { ReactNode } from "react";
import type { Condition } from "../../api/types.gen";
import { patched } from "../model/values";
import { TextField, ValueField } from "./fields";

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
        <ValueField label="Equals" value={value.equals} onChange={(equals) => change({ equals })} />
      </div>
    </>
  );
}
