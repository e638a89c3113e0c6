import { type ReactNode, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { api, path } from "../api/client";
import type { FileContent } from "../api/types.gen";
import { useLive, useSkill } from "../state/store";
import { Failure } from "../ui/basics";
import { Conflict } from "../ui/Conflict";
import { Dialog } from "../ui/Dialog";
import { useLoaded } from "../ui/requests";
import { toast, toastError } from "../ui/toasts";
import { SourceForm } from "./SourceForm";
import { Trial } from "./Trial";

/** Edited text by skill, with the hash of the version that it began from. It outlasts the dialog. */
const drafts = new Map<string, FileContent>();

export default function SkillEditor({ id }: { id: string }): ReactNode {
  const skill = useSkill(id);
  // A broken save changes the file and its diagnostics, but not the version that is loaded.
  const problems = useLive((state) => state.diagnostics.get(skill?.path ?? ""));
  const { value: onDisk, error } = useLoaded(
    JSON.stringify([skill?.hash, problems]),
    async () => skill && api.skillFile(skill.path),
  );
  const [draft, showDraft] = useState(drafts.get(id));
  const [discarded, setDiscarded] = useState(0);
  const close = (): void => navigate(path`/skills/${id}`);
  const file = draft ?? onDisk;

  function setDraft(next: FileContent | undefined): void {
    if (next) drafts.set(id, next);
    else drafts.delete(id);
    showDraft(next);
  }

  function discard(): void {
    setDraft(undefined);
    setDiscarded(discarded + 1);
  }

  async function save(content: string, hash: string | undefined): Promise<void> {
    await api.saveSkillFile(skill?.path ?? "", { content, hash });
    drafts.delete(id);
    toast(`Saved ${skill?.name ?? id}.`);
    close();
  }

  return (
    <Dialog title={`Edit ${skill?.name ?? id}`} wide onClose={close}>
      <Failure error={skill ? error : "There is no such skill."} />
      {draft && onDisk && draft.hash !== onDisk.hash && (
        <Conflict
          theirs={onDisk.content}
          onTakeTheirs={discard}
          onKeepMine={() => save(draft.content, onDisk.hash).catch(toastError)}
        />
      )}
      {file && (
        <SourceForm
          key={`${file.hash} ${discarded}`}
          initial={file.content}
          onChange={(content) => setDraft({ content, hash: file.hash })}
          id={id}
          action="Save"
          onSave={() => save(file.content, file.hash)}
        >
          <span className="truncate">{skill?.path}</span>
          {draft && (
            <button type="button" className="button ghost compact" onClick={discard}>
              Discard changes
            </button>
          )}
        </SourceForm>
      )}
      {file && skill && (
        <Trial
          request={() => ({
            skill: id,
            draft: { file: skill.path.split(/[\\/]/).at(-1) ?? "", content: file.content },
          })}
        />
      )}
    </Dialog>
  );
}
