import { type ReactNode, useMemo } from "react";
import { usePipeline } from "../state/store";
import { Button } from "../ui/Button";
import { Notice } from "../ui/basics";
import { withLine } from "../ui/Diagnostics";
import { fileName } from "../ui/format";
import { useEditor, useEditorState } from "./context";
import { discarded, EMPTY, inConflict, type Version, withBoth } from "./model/draft";
import { describeChanges } from "./model/merge";
import { useRenamed } from "./renames";
import { canFollow, save } from "./session";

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
  return disk ? <ConflictBanner name={name} disk={disk} /> : <MissingFileBanner name={name} />;
}

function MissingFileBanner({ name }: { name: string }): ReactNode {
  const editor = useEditor();
  const renamed = useRenamed(editor.id);
  if (renamed === undefined || (renamed && canFollow(editor, renamed.id))) return null;
  const title = renamed
    ? `${name} is now ${fileName(renamed.path)}, which has other unsaved edits.`
    : `${name} was deleted.`;
  return (
    <Banner title={title} detail="The canvas still has it.">
      <Button compact onClick={() => save(editor, true)}>
        Save it again
      </Button>
      <Button compact onClick={() => editor.set({ popup: { kind: "delete" } })}>
        Discard
      </Button>
    </Banner>
  );
}

function ConflictBanner({ name, disk }: { name: string; disk: Version }): ReactNode {
  const editor = useEditor();
  const draft = useEditorState((state) => state.draft);
  const base = draft.base?.file ?? EMPTY;
  const mine = draft.history.present;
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
