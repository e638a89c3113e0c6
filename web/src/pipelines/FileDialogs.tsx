// Renaming, duplicating and deleting the open pipeline.

import type { ReactNode } from "react";
import { navigate } from "wouter/use-browser-location";
import { api, path } from "../api/client";
import { DeleteDialog } from "../history/DeleteDialog";
import { RenameDialog } from "../history/RenameDialog";
import { usePipeline } from "../state/store";
import { Confirm } from "../ui/Confirm";
import { toastWithUndo } from "../ui/toasts";
import { useEditor } from "./context";
import { copyOf } from "./model/draft";
import type { EditorState } from "./model/editor";
import { patched } from "./model/values";
import { NameDialog } from "./NameDialog";
import { close, createEditor, followRename, reopen, save } from "./session";

type Props = { onClose: () => void };

export function RenamePipeline({ onClose }: Props): ReactNode {
  const editor = useEditor();
  const { id } = editor;
  const current = editor.file.name ?? id;
  async function renameFile(name: string, relink: boolean): Promise<string> {
    const renamed = await api.renamePipeline(id, { name, relink });
    followRename(editor, renamed.id, renamed);
    return renamed.id;
  }
  function renameDraft(newId: string, name: string): void {
    editor.configure({ name });
    followRename(editor, newId, null);
  }
  return editor.state.draft.disk ? (
    <RenameDialog subject={{ kind: "pipeline", id }} name={current} onRename={renameFile} onClose={onClose} />
  ) : (
    <NameDialog
      title={`Rename ${current}`}
      action="Rename"
      initial={current}
      own={id}
      onName={renameDraft}
      onClose={onClose}
    />
  );
}

export function DuplicatePipeline({ onClose }: Props): ReactNode {
  const { id: source, file, state } = useEditor();
  function duplicate(id: string, name: string): void {
    const copy = createEditor(id, copyOf(state.draft, patched(file, { name, trigger: undefined })));
    navigate(path`/pipelines/${id}`);
    if (file.stages.length > 0) void save(copy);
  }
  return (
    <NameDialog
      title={`Duplicate ${source}`}
      action="Duplicate"
      initial={`${file.name ?? source} copy`}
      onName={duplicate}
      onClose={onClose}
    >
      {file.trigger && (
        <p className="muted">
          The copy has no trigger, so {file.trigger} still starts {source}.
        </p>
      )}
    </NameDialog>
  );
}

export function DeletePipeline({ onClose }: Props): ReactNode {
  const editor = useEditor();
  const { id } = editor;
  const file = usePipeline(id)?.path;
  async function remove(relink?: string): Promise<EditorState> {
    const { state } = editor;
    if (file) await api.deletePipeline(id, relink);
    close(id, state);
    navigate("/pipelines");
    return state;
  }
  async function discard(): Promise<void> {
    const state = await remove();
    toastWithUndo(`Discarded ${id}.`, async () => {
      reopen(id, state);
      navigate(path`/pipelines/${id}`);
    });
  }
  return file ? (
    <DeleteDialog subject={{ kind: "pipeline", id }} name={id} onDelete={remove} onClose={onClose}>
      This deletes {file}. Its runs are kept.
    </DeleteDialog>
  ) : (
    <Confirm title={`Delete ${id}?`} action="Delete" onConfirm={discard} onClose={onClose}>
      It has no file, so the draft is all there is of it.
    </Confirm>
  );
}
