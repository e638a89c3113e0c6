import type { ReactNode } from "react";
import { useLive } from "../state/store";
import { Field } from "../ui/basics";
import type { Subject } from "./Dependents";

type Props = { subject: Subject; value: string; onChange: (id: string) => void };

/** Chooses another skill or pipeline for the dependents of one that goes. The empty value is none. */
export function Successor({ subject, value, onChange }: Props): ReactNode {
  const all = useLive((state) => (subject.kind === "skill" ? state.skills : state.pipelines));
  const others = [...all.keys()].filter((id) => id !== subject.id).sort();
  return (
    <Field label="Have them use instead">
      <select className="input" value={value} onChange={(event) => onChange(event.target.value)}>
        <option value="">Nothing: they stop working</option>
        {others.map((id) => (
          <option key={id}>{id}</option>
        ))}
      </select>
    </Field>
  );
}
