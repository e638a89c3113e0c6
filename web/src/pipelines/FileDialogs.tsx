// Renaming, duplicating and deleting the open pipeline.

import type { ReactNode } from "react";
import { navigate } from "wouter/use-browser-location";
import { api, path } from "../api/client";
import { offerUndo } from "../history/undo";
import { usePipeline } from "../state/store";
import { Confirm } from "../ui/Confirm";
import { Rename } from "../ui/Rename";
import { toastWithUndo } from "../ui/toasts";
import { useEditor } from "./context";
import { copyOf } from "./model/draft";
import { patched } from "./model/values";
import { NameDialog } from "./NameDialog";
import { close, createEditor, followRename, reopen, save } from "./session";

type Props = { onClose: () => void };

export function RenamePipeline({ onClose }: Props): ReactNode {
  const editor = useEditor();
  const { id } = editor;
  const dialog = { title: `Rename ${id}`, initial: editor.file.name ?? id, onClose };
  async function renameFile(name: string): Promise<void> {
    const renamed = await api.renamePipeline(id, { name });
    followRename(editor, renamed.id, renamed);
    void offerUndo(`Renamed ${id} to ${name}.`, "pipeline", renamed.id);
  }
  function renameDraft(newId: string, name: string): void {
    onClose();
    editor.configure({ name });
    followRename(editor, newId, null);
  }
  return editor.state.draft.disk ? (
    <Rename {...dialog} label="Name" onRename={renameFile} />
  ) : (
    <NameDialog {...dialog} action="Rename" own={id} onName={renameDraft} />
  );
}

export function DuplicatePipeline({ onClose }: Props): ReactNode {
  const { id: source, file, state } = useEditor();
  function duplicate(id: string, name: string): void {
    onClose();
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
  async function remove(): Promise<void> {
    const { state } = editor;
    const { draft } = state;
    if (draft.disk) await api.deletePipeline(id);
    close(id, state);
    navigate("/pipelines");
    if (draft.disk) return offerUndo(`Deleted ${id}.`, "pipeline", id);
    toastWithUndo(`Discarded ${id}.`, async () => {
      reopen(id, state);
      navigate(path`/pipelines/${id}`);
    });
  }
  return (
    <Confirm title={`Delete ${id}?`} action="Delete" onConfirm={remove} onClose={onClose}>
      {file
        ? `This deletes ${file}. Its runs are kept.`
        : "It has no file, so the draft is all there is of it."}
    </Confirm>
  );
}
