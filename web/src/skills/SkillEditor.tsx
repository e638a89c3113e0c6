import { type ReactNode, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { api, path } from "../api/client";
import type { FileContent } from "../api/types.gen";
import { useSkill } from "../state/store";
import { Failure, Notice } from "../ui/basics";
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
  const { value: onDisk, error } = useLoaded(skill?.hash ?? "", () => api.skill(id));
  const [draft, showDraft] = useState(drafts.get(id));
  const [discarded, setDiscarded] = useState(0);
  const close = (): void => navigate(path`/skills/${id}`);
  const file = draft ?? onDisk;
  const stale = skill?.status === "stale";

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
    // The broken file has a hash that the page cannot know, and the button says that it is replaced.
    await api.saveSkill(id, { content, hash: stale ? undefined : hash });
    drafts.delete(id);
    toast(`Saved ${skill?.name ?? id}.`);
    close();
  }

  return (
    <Dialog title={`Edit ${skill?.name ?? id}`} wide onClose={close}>
      <Failure error={error} />
      {stale && <Notice tone="warn">The file on disk is broken. This is its last valid version.</Notice>}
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
          action={stale ? "Replace the broken file" : "Save"}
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
