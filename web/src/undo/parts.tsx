// What the list under an answer, the list of changes and the offer to rewind have in common.

import "./undo.css";
import { File, FileX, Folder, Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import type { FileChange, RunChanges } from "../api/types.gen";
import { FileButton, FileLabel } from "../files/FileButton";
import { Button } from "../ui/Button";
import { Badge, Notice, WithCode } from "../ui/basics";
import { sentence } from "../ui/errors";
import { showInvisible } from "../ui/format";
import { useArmed } from "../ui/once";
import { canUndo, isFolder, KIND_NAMES } from "./changes";
import type { Undo } from "./useUndo";

const LISTED_LASTING = 4;

/** A changed path. It opens the preview if there is a file to show. */
export function ChangeLabel({ change }: { change: FileChange }): ReactNode {
  const { path, kind, file } = change;
  const [, folder, name = path] = /^(.*)\/([^/]+\/?)$/.exec(path) ?? [];
  const detail = KIND_NAMES[kind] + (folder ? ` in ${folder}` : "");
  if (file) return <FileButton file={file} detail={detail} />;
  const Icon = isFolder(change) ? Folder : kind === "deleted" ? FileX : File;
  return (
    <div className="file-button" title={path}>
      <span className="file-icon" data-tone="neutral">
        <Icon />
      </span>
      <FileLabel
        name={name}
        detail={kind === "deleted" || isFolder(change) ? detail : `${detail} · no copy is kept`}
      />
    </div>
  );
}

export function Undone(): ReactNode {
  return <Badge icon={Undo2}>Undone</Badge>;
}

/** It appears by itself when a run ends, perhaps under the pointer. */
export function UndoAll({ record, busy, undo, children }: Undo & { children: ReactNode }): ReactNode {
  const armed = useArmed();
  if (record?.changes.every(({ undone }) => undone))
    return (
      <span role="status" className="row">
        <Undone />
      </span>
    );
  if (record && !record.changes.some(canUndo)) return null;
  return (
    <Button
      compact
      icon={Undo2}
      title="Put the files back as they were before this run"
      disabled={!record || !armed || busy}
      onClick={() => undo()}
    >
      {children}
    </Button>
  );
}

/** What no undo takes back. Without `whole`, a long list ends in a count. */
export function Lasting({ record, whole }: { record: RunChanges | undefined; whole?: boolean }): ReactNode {
  const stuck = record?.changes.flatMap(({ path, obstacle }) =>
    obstacle ? `\`${showInvisible(path)}\`: ${obstacle}` : [],
  );
  const lines = [...new Set([...(record?.lasting ?? []), ...(stuck ?? [])])];
  const shown = whole ? lines : lines.slice(0, LISTED_LASTING);
  if (lines.length === 0) return null;
  return (
    <Notice tone="neutral">
      <p className="file-name">Undo does not cover</p>
      <ul className="lasting small muted">
        {shown.map((line) => (
          <li key={line}>
            <WithCode text={sentence(line)} />
          </li>
        ))}
        {lines.length > shown.length && (
          <li>And {(lines.length - shown.length).toLocaleString("en")} more.</li>
        )}
      </ul>
    </Notice>
  );
}
