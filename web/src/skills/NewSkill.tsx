import { type ReactNode, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { api, path } from "../api/client";
import type { Draft } from "../api/types.gen";
import { useLive } from "../state/store";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Section } from "../ui/Panel";
import { FromDescription } from "./FromDescription";
import { Install } from "./Install";
import { SourceForm } from "./SourceForm";
import { Trial } from "./Trial";
import { TEMPLATES } from "./templates";

/** Edited text outlasts the dialog. */
let draft: string | undefined;

const asFile = (content: string): Draft => ({
  content,
  file: /^\s*(---|\+\+\+)/.test(content) ? "SKILL.md" : "draft.yaml",
});

async function create(content: string): Promise<void> {
  const { id } = await api.checkSkill({ content });
  if (id === null) throw new Error("The text does not load as a skill yet.");
  // Saving under an id that is in use would replace that skill.
  if (useLive.getState().defaultSkills.has(id))
    throw new Error(`There is a skill called ${id} already. Give this one another name.`);
  await api.saveSkill(id, { content });
  draft = undefined;
  navigate(path`/skills/${id}`);
}

export default function NewSkill(): ReactNode {
  const [text, setText] = useState(draft);
  const folder = useLive((state) => state.status?.skills_dir);
  function edit(next: string | undefined): void {
    draft = next;
    setText(next);
  }
  return (
    <Dialog title="New skill" wide onClose={() => navigate("/")}>
      {text === undefined ? (
        <div className="stack new-skill">
          <Section title="Describe it">
            <FromDescription onWritten={edit} />
          </Section>
          <Section title="Start from a template">
            <div className="templates">
              {TEMPLATES.map((template) => (
                <button
                  type="button"
                  key={template.title}
                  className="card"
                  onClick={() => setText(template.text)}
                >
                  <strong>{template.title}</strong>
                  <span className="muted">{template.summary}</span>
                </button>
              ))}
            </div>
          </Section>
          <Section title="Install it">
            <Install />
          </Section>
        </div>
      ) : (
        <>
          <SourceForm initial={text} onChange={edit} action="Create" onSave={() => create(text)}>
            <span className="grow truncate" title={folder}>
              It is saved in {folder}
            </span>
            <Button variant="ghost" compact onClick={() => edit(undefined)}>
              Start over
            </Button>
          </SourceForm>
          <Trial versions={[{ label: "the new skill", draft: asFile(text) }]} />
        </>
      )}
    </Dialog>
  );
}
