import { type ReactNode, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { path } from "../api/client";
import type { Draft } from "../api/types.gen";
import { readDraft, setAside, useDraft, writeDraft } from "../state/drafts";
import { useLive } from "../state/store";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Section } from "../ui/Panel";
import { SetAside } from "../ui/SetAside";
import { createSkill, hasFrontmatter } from "./create";
import { DESCRIPTION_KEY, FromDescription, WRITER_RUN_KEY } from "./FromDescription";
import { Install } from "./Install";
import { SourceForm } from "./SourceForm";
import { Trial } from "./Trial";
import { TEMPLATES } from "./templates";

const KEY = "new-skill";

const asFile = (content: string): Draft => ({
  content,
  file: hasFrontmatter(content) ? "SKILL.md" : "draft.yaml",
});

export default function NewSkill(): ReactNode {
  const [draft, setDraft] = useDraft<string>(KEY);
  // A template becomes a draft only once it is edited.
  const [template, setTemplate] = useState<string>();
  const text = draft ?? template;
  const folder = useLive((state) => state.status?.skills_dir);

  function edit(next: string): void {
    setDraft(next);
    setTemplate(undefined);
  }

  function startOver(): void {
    setAside(KEY);
    setTemplate(undefined);
  }

  async function create(content: string): Promise<void> {
    const id = await createSkill(content);
    // What was typed during the request is not in the file.
    if (readDraft(KEY) === content) setDraft(undefined);
    else setAside(KEY);
    for (const key of [DESCRIPTION_KEY, WRITER_RUN_KEY]) writeDraft(key, undefined);
    navigate(path`/skills/${id}`);
  }

  return (
    <Dialog title="New skill" wide onClose={() => navigate("/")}>
      <SetAside draftKey={KEY} />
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
                  onClick={() => setTemplate(template.text)}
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
          <SourceForm text={text} onChange={edit} action="Create" onSave={() => create(text)}>
            <span className="grow truncate" title={folder}>
              It is saved in {folder}
            </span>
            <Button variant="ghost" compact onClick={startOver}>
              Start over
            </Button>
          </SourceForm>
          <Trial versions={[{ label: "the new skill", draft: asFile(text) }]} />
        </>
      )}
    </Dialog>
  );
}
