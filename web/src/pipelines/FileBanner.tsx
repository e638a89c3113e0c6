import { type ReactNode, useEffect, useMemo } from "react";
import { useJournal } from "../history/History";
import { usePipeline } from "../state/store";
import { Button } from "../ui/Button";
import { Notice } from "../ui/basics";
import { withLine } from "../ui/Diagnostics";
import { fileName } from "../ui/format";
import { useEditor, useEditorState } from "./context";
import { discarded, EMPTY, inConflict, type Version, withBoth } from "./model/draft";
import { describeChanges } from "./model/merge";
import { followRename, save } from "./session";

const LISTED = 4;

/** Says when the file is broken, gone or changed under unsaved edits, and lets the person choose. */
export function FileBanner(): ReactNode {
  const editor = useEditor();
  const draft = useEditorState((state) => state.draft);
  const info = usePipeline(editor.id);
  const { disk } = draft;
  const name = fileName(info?.path ?? `${editor.id}.yaml`);
  if (disk?.stale) {
    const error = info?.diagnostics.find(({ severity }) => severity === "error");
    const shown =
      disk.file.stages.length > 0 ? "Runs use its last valid version." : "It has no valid version to run.";
    return (
      <Banner title={`${name} is broken. ${shown}`} detail={error && `${withLine(error)} ${error.fix ?? ""}`}>
        {editor.file.stages.length > 0 && (
          <Button compact onClick={() => save(editor, true)}>
            Replace it with the canvas
          </Button>
        )}
      </Banner>
    );
  }
  if (!inConflict(draft)) return null;
  return disk ? <Conflict name={name} disk={disk} /> : <Gone name={name} />;
}

/** A file that was renamed, in any tab or by an undo, is followed. */
function Gone({ name }: { name: string }): ReactNode {
  const editor = useEditor();
  const { items, error } = useJournal("pipeline", editor.id);
  const last = items?.find(({ target, renamed_from }) => [target, renamed_from].includes(editor.id));
  const renamed = usePipeline(last?.renamed_from === editor.id ? last.target : undefined);
  useEffect(() => {
    if (renamed) followRename(editor, renamed.id, renamed);
  }, [editor, renamed]);
  if (renamed || !(items || error)) return null;
  return (
    <Banner title={`${name} was deleted.`} detail="The canvas still has it.">
      <Button compact onClick={() => save(editor, true)}>
        Save it again
      </Button>
      <Button compact onClick={() => editor.set({ popup: { kind: "delete" } })}>
        Discard
      </Button>
    </Banner>
  );
}

function Conflict({ name, disk }: { name: string; disk: Version }): ReactNode {
  const editor = useEditor();
  const draft = useEditorState((state) => state.draft);
  const [base, mine] = [draft.base?.file ?? EMPTY, draft.history.present];
  const merged = useMemo(() => withBoth(draft), [draft]);
  const listed = (changes: string[]): string =>
    changes.slice(0, LISTED).join("; ") +
      (changes.length > LISTED ? ` and ${changes.length - LISTED} more` : "") || "no changes";
  return (
    <Banner
      title={`${name} changed while you were editing. Nothing has been overwritten.`}
      detail={`In the file: ${listed(describeChanges(base, disk.file))}.\nHere: ${listed(describeChanges(base, mine))}.`}
    >
      {merged && (
        <Button compact variant="primary" onClick={() => editor.setDraft(merged)}>
          Keep both
        </Button>
      )}
      <Button compact onClick={() => editor.setDraft(discarded(draft))}>
        Use the file's
      </Button>
      <Button compact onClick={() => save(editor, true)}>
        Overwrite with mine
      </Button>
    </Banner>
  );
}

function Banner({
  title,
  detail,
  children,
}: {
  title: string;
  detail?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="editor-banner card" role="alert">
      <Notice tone="warn">
        <div className="stack">
          <div>
            <h2>{title}</h2>
            <p className="verbatim muted">{detail}</p>
          </div>
          <div className="wrap">{children}</div>
        </div>
      </Notice>
    </div>
  );
}
