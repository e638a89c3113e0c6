import { Columns2 } from "lucide-react";
import { type ReactNode, useEffect, useLayoutEffect, useMemo, useState } from "react";
import { Link } from "wouter";
import { navigate, useSearch } from "wouter/use-browser-location";
import { api, hasStatus, path } from "../api/client";
import type { SkillInfo } from "../api/types.gen";
import { useResource } from "../state/cache";
import { setAside, useDraft } from "../state/drafts";
import type { State } from "../state/reducer";
import { useLive } from "../state/store";
import { Button } from "../ui/Button";
import { Failure, Notice } from "../ui/basics";
import { Conflict } from "../ui/Conflict";
import { Dialog } from "../ui/Dialog";
import { fileName } from "../ui/format";
import { useTask } from "../ui/requests";
import { SetAside } from "../ui/SetAside";
import { toast } from "../ui/toasts";
import { createSkill } from "./create";
import {
  continues,
  draftOf,
  type Edit,
  editedFiles,
  editKey,
  editOf,
  formerFileOf,
  isOnDisk,
  moveEdit,
} from "./drafts";
import { SourceForm } from "./SourceForm";
import { Trial } from "./Trial";

/** The skill that a file holds now, or that it was moved to. */
function heirOf(state: State, file: string): SkillInfo | undefined {
  const edit = isOnDisk(state, file) ? undefined : editOf(file);
  return [...state.skills.values()].find((skill) => skill.path === file || continues(skill, edit));
}

/** Edits a skill's file or, without an id, the file that the address names, which need never have loaded. */
export default function SkillEditor({ id }: { id?: string }): ReactNode {
  const named = new URLSearchParams(useSearch()).get("path");
  const now = useLive((state) => (id === undefined ? named : state.skills.get(id)?.path));
  // The text stays on show when the skill goes away under it, also after a reload.
  const [last, setLast] = useState(() => now ?? editedFiles().find((file) => editOf(file)?.id === id));
  if (now && now !== last) setLast(now);
  const file = now ?? last;

  const heir = useLive((state) => {
    const isLeft = file && (id === undefined ? !isOnDisk(state, file) : !now);
    return isLeft ? heirOf(state, file)?.id : undefined;
  });
  useEffect(() => {
    if (heir !== undefined) navigate(path`/skills/${heir}/edit`, { replace: true });
  }, [heir]);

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
  const gone = useLive((state) => !skill && !isOnDisk(state, file));
  const { value, error, reload } = useResource("skillFile", file, { enabled: !gone });
  const onDisk = gone ? undefined : value;
  const key = editKey(file);
  const [draft, setDraft] = useDraft<Edit>(key);
  const overwriting = useTask();
  const text = draft ?? onDisk;
  const name = skill?.name ?? fileName(file);

  useLayoutEffect(() => {
    const former = skill && formerFileOf(useLive.getState(), skill);
    if (former) moveEdit(former, skill);
  }, [skill]);

  function edit(content: string): void {
    const isSaved = content === onDisk?.content;
    setDraft(isSaved ? undefined : { content, hash: text?.hash, id: skill?.id ?? draft?.id });
  }

  async function save({ content, hash }: Edit): Promise<void> {
    const { id } = await api.checkSkill({ content, path: file });
    // One broken version can follow another with no event, and then only the refusal tells of it.
    const saved = await api.saveSkillFile(file, { content, hash }).catch(async (refusal: unknown) => {
      // A name that is taken is a conflict too.
      if (!hasStatus(refusal, 409) || (await api.skillFile(file)).hash === hash) throw refusal;
      await reload();
      throw new Error("Not saved, because the file was changed elsewhere. Choose a version above.");
    });
    const latest = editOf(file);
    // What was typed while the save was on its way stays, as an edit of the saved version.
    if (latest && latest.content !== content) return setDraft({ ...latest, hash: saved.hash });
    setDraft(undefined);
    toast(`Saved ${name}.`);
    onClose(id);
  }

  async function saveAsNew({ content, id }: Edit): Promise<void> {
    const created = await createSkill(content, id);
    setDraft(undefined);
    navigate(path`/skills/${created}`);
  }

  return (
    <Dialog title={`Edit ${name}`} wide onClose={() => onClose()}>
      <Failure error={gone ? undefined : (error ?? overwriting.error)} />
      {gone && (
        <Notice tone="warn">
          The file was deleted or moved. {draft && "Your text is kept, and you can save it as a new skill. "}
          <Link href="/changes">Changes</Link> can bring the file back.
        </Notice>
      )}
      <SetAside draftKey={key} />
      {draft && onDisk && draft.hash !== onDisk.hash && draft.content !== onDisk.content && (
        <Conflict
          theirs={onDisk.content}
          onTakeTheirs={() => setAside(key)}
          onKeepMine={() => overwriting.run(() => save({ ...draft, hash: onDisk.hash }))}
        />
      )}
      {text && (
        <>
          <SourceForm
            path={gone ? undefined : file}
            text={text.content}
            onChange={edit}
            action={gone ? "Save as a new skill" : "Save"}
            onSave={() => (gone ? saveAsNew(text) : save(text))}
          >
            <span className="grow truncate" title={file}>
              {file}
            </span>
            {draft && (
              <Button variant="ghost" compact onClick={() => setAside(key)}>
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
