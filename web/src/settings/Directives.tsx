import { type ReactNode, useState } from "react";
import { api, hasStatus } from "../api/client";
import type { FileContent } from "../api/types.gen";
import { History } from "../history/History";
import { setAside, useDraft } from "../state/drafts";
import { useEvents } from "../state/store";
import { Button } from "../ui/Button";
import { Failure, Field } from "../ui/basics";
import { Conflict } from "../ui/Conflict";
import { Fold } from "../ui/Fold";
import { useLoaded, useTask } from "../ui/requests";
import { SetAside } from "../ui/SetAside";

/** The edited text, with the hash of the version that it began from. */
const DRAFT = "directives";

export function Directives(): ReactNode {
  const loaded = useLoaded("directives", api.directives);
  const [draft, setDraft] = useDraft<FileContent>(DRAFT);
  /** What a save here wrote. It stands in for the loaded version until a newer one has come. */
  const [written, setWritten] = useState<{ file: FileContent; over: FileContent | undefined }>();
  const task = useTask();
  useEvents((event) => {
    const journalled = event.type === "journal.added" && event.entry.kind === "directives";
    if (journalled || event.type === "directives.changed" || event.type === "snapshot") loaded.reload();
  });
  const onDisk = written && written.over === loaded.value ? written.file : loaded.value;
  const shown = draft ?? onDisk;
  if (!shown) return <Failure error={loaded.error} />;
  const outdated =
    draft && onDisk && draft.hash !== onDisk.hash && draft.content !== onDisk.content && !task.busy;

  const save = (version: FileContent): Promise<void> =>
    task.run(async () => {
      try {
        setWritten({ file: await api.saveDirectives(version), over: loaded.value });
        setDraft(undefined);
      } catch (error) {
        if (!hasStatus(error, 409)) throw error;
        loaded.reload();
      }
    });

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
          value={shown.content}
          readOnly={task.busy}
          onChange={({ target: { value } }) =>
            setDraft(value === onDisk?.content ? undefined : { ...shown, content: value })
          }
        />
      </Field>
      {outdated && (
        <Conflict
          theirs={onDisk.content}
          onTakeTheirs={() => setAside(DRAFT)}
          onKeepMine={() => save({ ...draft, hash: onDisk.hash })}
        />
      )}
      <SetAside draftKey={DRAFT} />
      <Failure error={task.error ?? loaded.error} />
      <div className="row">
        <span className="grow small muted" role="status">
          {draft ? "Not saved yet" : written?.file.hash === shown.hash && "Saved"}
        </span>
        <Button
          variant="primary"
          disabled={!draft || task.busy}
          onClick={() => save(shown.content === onDisk?.content ? onDisk : shown)}
        >
          Save
        </Button>
      </div>
      <Fold summary="History">
        <History kind="directives" id="directives" />
      </Fold>
    </div>
  );
}
