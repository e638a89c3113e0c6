import type { ReactNode } from "react";
import type { Stage } from "../../api/types.gen";
import { useEditor } from "../context";
import { JsonField, Section } from "./fields";

export function ToolArguments({ stage }: { stage: Stage }): ReactNode {
  const editor = useEditor();
  return (
    <Section title="Arguments">
      <JsonField
        label="As JSON"
        hint="Each text in them is a template."
        value={stage.args}
        onChange={(args) => editor.update(stage.id, { args })}
      />
    </Section>
  );
}
