import { Columns2 } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { Link } from "wouter";
import { navigate, useSearch } from "wouter/use-browser-location";
import { api, path } from "../api/client";
import type { FileContent } from "../api/types.gen";
import { useLive } from "../state/store";
import { Button } from "../ui/Button";
import { Failure } from "../ui/basics";
import { Conflict } from "../ui/Conflict";
import { Dialog } from "../ui/Dialog";
import { fileName } from "../ui/format";
import { useLoaded } from "../ui/requests";
import { toast, toastError } from "../ui/toasts";
import { draftOf, drafts } from "./drafts";
import { SourceForm } from "./SourceForm";
import { Trial } from "./Trial";

/** Edits a skill's file or, without an id, the file that the address names, which need never have loaded. */
export default function SkillEditor({ id }: { id?: string }): ReactNode {
  const named = new URLSearchParams(useSearch()).get("path");
  const now = useLive((state) => (id === undefined ? named : state.skills.get(id)?.path));
  // The text stays on show when the skill goes away under it.
  const [first] = useState(now);
  const file = now ?? first;
  const close = (saved?: string | null): void =>
    navigate(id === undefined ? "/problems" : path`/skills/${saved ?? id}`);
  return file ? <Editor key={file} file={file} onClose={close} /> : null;
}

/** After a save, `onClose` gets the skill's id, which a new name changes. */
function Editor({ file, onClose }: { file: string; onClose: (saved?: string | null) => void }): ReactNode {
  const skills = useLive((state) => state.skills);
  const skill = useMemo(
    () => [...skills.values()].find((candidate) => candidate.path === file),
    [skills, file],
  );
  // A broken save changes the file and its diagnostics, but not the version that is loaded.
  const problems = useLive((state) => state.diagnostics.get(file));
  const {
    value: onDisk,
    error,
    reload,
  } = useLoaded(JSON.stringify([skill?.hash, problems]), () => api.skillFile(file));
  const [draft, showDraft] = useState(drafts.get(file));
  const [discarded, setDiscarded] = useState(0);
  const text = draft ?? onDisk;
  const name = skill?.name ?? fileName(file);

  function setDraft(next: FileContent | undefined): void {
    if (next) drafts.set(file, next);
    else drafts.delete(file);
    showDraft(next);
  }

  function discard(): void {
    setDraft(undefined);
    setDiscarded(discarded + 1);
  }

  async function save(version: FileContent): Promise<void> {
    const { id } = await api.checkSkill({ content: version.content, path: file });
    // One broken version can follow another with no event, and then only the refusal tells of it.
    await api.saveSkillFile(file, version).catch((refusal: unknown) => {
      reload();
      throw refusal;
    });
    drafts.delete(file);
    toast(`Saved ${name}.`);
    onClose(id);
  }

  return (
    <Dialog title={`Edit ${name}`} wide onClose={() => onClose()}>
      <Failure error={error} />
      {draft && onDisk && draft.hash !== onDisk.hash && (
        <Conflict
          theirs={onDisk.content}
          onTakeTheirs={discard}
          onKeepMine={() => save({ ...draft, hash: onDisk.hash }).catch(toastError)}
        />
      )}
      {text && (
        <>
          <SourceForm
            key={`${text.hash} ${discarded}`}
            path={file}
            initial={text.content}
            onChange={(content) => setDraft({ content, hash: text.hash })}
            action="Save"
            onSave={() => save(text)}
          >
            <span className="grow truncate" title={file}>
              {file}
            </span>
            {draft && (
              <Button variant="ghost" compact onClick={discard}>
                Discard changes
              </Button>
            )}
            {draft && skill && (
              <Link
                href={path`/skills/${skill.id}/compare?left=saved&right=unsaved`}
                className="button ghost compact"
              >
                <Columns2 />
                Compare
              </Link>
            )}
          </SourceForm>
          <Trial versions={[{ label: name, skill: skill?.id, draft: draftOf(file, text.content) }]} />
        </>
      )}
    </Dialog>
  );
}
