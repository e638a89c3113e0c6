import { type ReactNode, useState } from "react";
import { create } from "zustand";
import { api, hasStatus } from "../api/client";
import type { FileContent } from "../api/types.gen";
import { History } from "../history/History";
import { useEvents } from "../state/store";
import { Button } from "../ui/Button";
import { Failure, Field } from "../ui/basics";
import { Conflict } from "../ui/Conflict";
import { Fold } from "../ui/Fold";
import { useLoaded, useTask } from "../ui/requests";
import { toastError } from "../ui/toasts";

/** The edited text, with the hash of the version that it began from. It outlasts the dialog. */
const useDraft = create<{ draft?: FileContent }>(() => ({}));

export function Directives(): ReactNode {
  const loaded = useLoaded("directives", api.directives);
  const draft = useDraft((state) => state.draft);
  const [current, setCurrent] = useState<FileContent>();
  const [saved, setSaved] = useState(false);
  const [theirs, setTheirs] = useState<FileContent>();
  const task = useTask();
  useEvents((event) => {
    if (event.type !== "journal.added" || event.entry.kind !== "directives") return;
    void api.directives().then(setCurrent, toastError);
  });
  const file = draft ?? current ?? loaded.value;
  if (!file) return <Failure error={loaded.error} />;

  function settle(version: FileContent): void {
    setCurrent(version);
    setSaved(true);
    setTheirs(undefined);
    useDraft.setState({ draft: undefined });
  }

  const save = (version: FileContent): Promise<void> =>
    task.run(() =>
      api.saveDirectives(version).then(settle, async (error: unknown) => {
        if (!hasStatus(error, 409)) throw error;
        setTheirs(await api.directives());
      }),
    );

  return (
    <div className="stack">
      <Field
        label="Directives"
        hint="Lasting rules over all skills. They come first in every prompt, from the next message on."
      >
        <textarea
          className="input mono"
          rows={14}
          placeholder="For example: Answer in British English."
          value={file.content}
          readOnly={task.busy}
          onChange={(event) => useDraft.setState({ draft: { ...file, content: event.target.value } })}
        />
      </Field>
      {theirs && (
        <Conflict
          theirs={theirs.content}
          onTakeTheirs={() => settle(theirs)}
          onKeepMine={() => save({ ...file, hash: theirs.hash })}
        />
      )}
      <Failure error={task.error} />
      <div className="row">
        <span className="grow small muted" role="status">
          {draft ? "Not saved yet" : saved && "Saved"}
        </span>
        <Button variant="primary" disabled={!draft || task.busy} onClick={() => save(file)}>
          Save
        </Button>
      </div>
      <Fold summary="History">
        <History kind="directives" id="directives" />
      </Fold>
    </div>
  );
}
