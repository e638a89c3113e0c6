import type { ReactNode } from "react";
import { Field } from "./basics";

type Props<T extends string> = {
  label: string;
  hint?: ReactNode;
  value: T;
  choices: Record<T, string>;
  onChange: (value: T) => void;
};

/** A value that is not among the choices is offered too, so that it is shown as it is. */
export function SelectField<T extends string>({
  label,
  hint,
  value,
  choices,
  onChange,
}: Props<T>): ReactNode {
  return (
    <Field label={label} hint={hint}>
      <select className="input" value={value} onChange={(event) => onChange(event.target.value as T)}>
        {!Object.hasOwn(choices, value) && <option value={value}>{value}</option>}
        {Object.entries<string>(choices).map(([choice, text]) => (
          <option key={choice} value={choice}>
            {text}
          </option>
        ))}
      </select>
    </Field>
  );
}
