import { type ReactNode, useState } from "react";
import { EDITORS } from "../skills/OpenInEditor";
import { useLive } from "../state/store";
import { readStored, writeStored } from "../state/stored";
import { Facts, Section } from "../ui/Panel";
import { SelectField } from "../ui/SelectField";
import { chooseTheme, THEMES } from "./theme";

const INDEX_STATES = {
  lexical: "By words",
  building: "By words, while the index is built",
  ready: "By words and by meaning",
};

export function General(): ReactNode {
  const status = useLive((state) => state.status);
  return (
    <>
      <Preference name="theme" label="Theme" options={THEMES} onChange={chooseTheme} />
      <Preference
        name="editor"
        label="Open files in"
        options={EDITORS}
        onChange={(editor) => writeStored("editor", editor)}
      />
      {status && (
        <Section title="Server">
          <Facts
            facts={{
              Version: status.version,
              Workspace: status.workspace,
              "Your skills": status.skills_dir,
              Ranking: INDEX_STATES[status.index],
            }}
          />
        </Section>
      )}
    </>
  );
}

type PreferenceProps<Value extends string> = {
  name: string;
  label: string;
  options: Record<Value, string>;
  onChange: (value: Value) => void;
};

function Preference<Value extends string>({
  name,
  label,
  options,
  onChange,
}: PreferenceProps<Value>): ReactNode {
  const [value, setValue] = useState(() => readStored<Value>(name) ?? (Object.keys(options)[0] as Value));
  return (
    <SelectField
      label={label}
      value={value}
      choices={options}
      onChange={(chosen) => {
        setValue(chosen);
        onChange(chosen);
      }}
    />
  );
}
