import { type ReactNode, useState } from "react";
import { api, hasStatus } from "../api/client";
import type { FileContent } from "../api/types.gen";
import { History } from "../history/History";
import { useResource } from "../state/cache";
import { setAside, useDraft } from "../state/drafts";
import { Button } from "../ui/Button";
import { Failure, Field } from "../ui/basics";
import { Conflict } from "../ui/Conflict";
import { Fold } from "../ui/Fold";
import { useTask } from "../ui/requests";
import { SetAside } from "../ui/SetAside";

/** The edited text, with the hash of the version that it began from. */
const DRAFT = "directives";

export function Directives(): ReactNode {
  const { value: onDisk, error, reload } = useResource("directives");
  const [draft, setDraft] = useDraft<FileContent>(DRAFT);
  const [saved, setSaved] = useState<FileContent>();
  const task = useTask();
  const shown = draft ?? onDisk;
  if (!shown) return <Failure error={error} />;
  const outdated =
    draft && onDisk && draft.hash !== onDisk.hash && draft.content !== onDisk.content && !task.busy;

  const save = (version: FileContent): Promise<void> =>
    task.run(async () => {
      try {
        setSaved(await api.saveDirectives(version).finally(reload));
        setDraft(undefined);
      } catch (refusal) {
        if (!hasStatus(refusal, 409)) throw refusal;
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
      <Failure error={task.error ?? error} />
      <div className="row">
        <span className="grow small muted" role="status">
          {draft ? "Not saved yet" : saved?.hash === shown.hash && "Saved"}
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
