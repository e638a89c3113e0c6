import { ArrowUp, Plus, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import type { Branch, Case } from "../../api/types.gen";
import { Button, IconButton } from "../../ui/Button";
import { SelectField } from "../../ui/SelectField";
import { useEditor } from "../context";
import { relabelCase } from "../model/edit";
import { freeName, labelProblem } from "../model/stage";
import { patched } from "../model/values";
import { ConditionFields } from "./ConditionFields";
import { NameField, Section, TextField } from "./fields";

export function BranchSettings({ id, branch }: { id: string; branch: Branch }): ReactNode {
  const editor = useEditor();
  const { ask, cases } = branch;
  const asks = ask !== undefined;
  const labels = new Set(cases.map(({ label }) => label));
  const setCases = (next: Case[]): void => editor.update(id, { branch: { ...branch, cases: next } });
  const newCase = (label: string, byModel: boolean): Case =>
    byModel ? { label } : { label, when: { contains: label } };
  function decideBy(way: "rules" | "model"): void {
    const earlier = editor.switchChoice(id, asks ? "model" : "rules", { branch }, way)?.branch;
    // The model ignores the conditions, so they stay in the file for a switch back.
    const next: Branch =
      way === "model"
        ? { ask: earlier?.ask ?? "Which label fits best?", cases }
        : { cases: cases.map((item) => (item.when ? item : newCase(item.label, false))) };
    editor.update(id, { branch: next });
  }
  return (
    <Section
      title="Cases"
      action={
        <Button
          compact
          variant="ghost"
          icon={Plus}
          onClick={() => setCases([...cases, newCase(freeName("case", labels), asks)])}
        >
          Add a case
        </Button>
      }
    >
      <SelectField
        label="Decided by"
        hint={asks ? undefined : "The first case that holds is taken, and otherwise when none does."}
        value={asks ? "model" : "rules"}
        choices={{ rules: "Tests on the text or a JSON field", model: "The model's choice of a label" }}
        onChange={decideBy}
      />
      {asks && (
        <TextField
          label="Question"
          multiline
          value={ask}
          onChange={(text = "") => editor.update(id, { branch: { ...branch, ask: text } })}
        />
      )}
      {cases.map((item, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a case keeps its fields, and the focus, when its label changes
        <fieldset key={index} className="branch-case stack" aria-label={`Case ${index + 1}`}>
          <div className="branch-case-actions">
            {index > 0 && !asks && (
              <IconButton
                icon={ArrowUp}
                label="Test this case earlier"
                compact
                onClick={() => setCases(cases.toSpliced(index, 1).toSpliced(index - 1, 0, item))}
              />
            )}
            <IconButton
              icon={Trash2}
              label="Delete the case"
              compact
              disabled={cases.length === 1}
              onClick={() => editor.edit(relabelCase(editor.file, id, item.label, null))}
            />
          </div>
          <NameField
            label="Label"
            at={[id, "branch", "cases", index, "label"]}
            value={item.label}
            problem={(label) =>
              labelProblem(label, new Set([...labels].filter((other) => other !== item.label)))
            }
            onChange={(label) => editor.edit(relabelCase(editor.file, id, item.label, label))}
          />
          {!asks && (
            <ConditionFields
              value={item.when}
              onChange={(when) => setCases(cases.with(index, patched(item, { when })))}
            />
          )}
        </fieldset>
      ))}
    </Section>
  );
}
