import { Pencil } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useShallow } from "zustand/react/shallow";
import { path } from "../api/client";
import { useLive } from "../state/store";
import { fileName } from "../ui/format";
import { Section } from "../ui/Panel";
import { editedFiles, editOf, isOnDisk } from "./drafts";

/** Leads to the text that this browser holds for skills' files, also for those that are gone. */
export function UnsavedEdits({ of }: { of?: string }): ReactNode {
  const state = useLive(
    useShallow(({ skills, defaultSkills, agents, diagnostics }) => ({
      skills,
      defaultSkills,
      agents,
      diagnostics,
    })),
  );
  const edits = editedFiles()
    .map((file) => ({ file, id: editOf(file)?.id }))
    .filter(({ id }) => of === undefined || id === of);
  if (edits.length === 0) return null;
  return (
    <Section title="Not saved yet">
      <div className="rows">
        {edits.map(({ file, id }) => (
          <Link
            key={file}
            href={id && state.skills.get(id)?.path === file ? path`/skills/${id}/edit` : editorOf(file)}
          >
            <Pencil />
            <span className="grow truncate">{fileName(file)}</span>
            {!isOnDisk(state, file) && <span className="small muted">Its file is gone</span>}
          </Link>
        ))}
      </div>
    </Section>
  );
}

export const editorOf = (file: string): string => path`/problems/edit?path=${file}`;
