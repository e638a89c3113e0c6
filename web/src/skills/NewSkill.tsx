import { type ReactNode, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { api, path } from "../api/client";
import type { Draft } from "../api/types.gen";
import { useLive } from "../state/store";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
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
  if (useLive.getState().skills.has(id))
    throw new Error(`There is a skill called ${id} already. Give this one another name.`);
  await api.saveSkill(id, { content });
  draft = undefined;
  navigate(path`/skills/${id}`);
}

export default function NewSkill(): ReactNode {
  const [initial, setInitial] = useState(draft);
  const folder = useLive((state) => state.status?.skills_dir);
  function startOver(): void {
    draft = undefined;
    setInitial(undefined);
  }
  return (
    <Dialog title="New skill" wide onClose={() => navigate("/")}>
      {initial === undefined ? (
        <>
          <div className="templates">
            {TEMPLATES.map(({ title, summary, text }, index) => (
              <button
                type="button"
                key={title}
                className="card"
                data-autofocus={index === 0 || undefined}
                onClick={() => setInitial(text)}
              >
                <h3>{title}</h3>
                <p className="muted">{summary}</p>
              </button>
            ))}
          </div>
          <Install />
        </>
      ) : (
        <SourceForm
          initial={initial}
          onChange={(text) => {
            draft = text;
          }}
          action="Create"
          onSave={() => create(draft ?? initial)}
        >
          <Button variant="ghost" compact onClick={startOver}>
            Start over
          </Button>
          <span className="truncate">It is saved in {folder}</span>
        </SourceForm>
      )}
      {initial !== undefined && <Trial request={() => ({ draft: asFile(draft ?? initial) })} />}
    </Dialog>
  );
}
