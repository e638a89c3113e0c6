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
  asRunDraft,
  type Edit,
  editedFiles,
  editKey,
  editOf,
  formerFileOf,
  isOnDisk,
  isSameSkill,
  moveEdit,
} from "./drafts";
import { SourceForm } from "./SourceForm";
import { Trial } from "./Trial";

/** The skill that a file holds now, or that it was moved to. */
function currentSkillOf(state: State, file: string): SkillInfo | undefined {
  const edit = isOnDisk(state, file) ? undefined : editOf(file);
  return [...state.skills.values()].find((skill) => skill.path === file || isSameSkill(skill, edit));
}

/** Edits a skill's file or, without an id, the file that the address names, which need never have loaded. */
export default function SkillEditor({ id }: { id?: string }): ReactNode {
  const fileInAddress = new URLSearchParams(useSearch()).get("path");
  const currentFile = useLive((state) => (id === undefined ? fileInAddress : state.skills.get(id)?.path));
  // The text stays on show when the skill goes away under it, also after a reload.
  const [lastFile, setLastFile] = useState(
    () => currentFile ?? editedFiles().find((file) => editOf(file)?.id === id),
  );
  if (currentFile && currentFile !== lastFile) setLastFile(currentFile);
  const file = currentFile ?? lastFile;

  const movedTo = useLive((state) => {
    const hasMoved = file && (id === undefined ? !isOnDisk(state, file) : !currentFile);
    return hasMoved ? currentSkillOf(state, file)?.id : undefined;
  });
  useEffect(() => {
    if (movedTo !== undefined) navigate(path`/skills/${movedTo}/edit`, { replace: true });
  }, [movedTo]);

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
    // No event reports a broken file that is replaced by another broken one, so a refusal reloads it.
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
          <Trial versions={[{ label: name, skill: skill?.id, draft: asRunDraft(file, text.content) }]} />
        </>
      )}
    </Dialog>
  );
}
