import { ChevronDown, ChevronRight, Undo2 } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { api } from "../api/client";
import type { UndoableChange } from "../api/types.gen";
import { DownloadButton, FileButton } from "../files/FileButton";
import { useCached } from "../state/cache";
import { Button, IconButton } from "../ui/Button";
import { Badge, Failure, Spinner, WithCode } from "../ui/basics";
import { Code } from "../ui/Code";
import { Dialog } from "../ui/Dialog";
import { sentence } from "../ui/errors";
import { showInvisible } from "../ui/format";
import { SearchField } from "../ui/SearchField";
import { canUndo, counted, isFolder, listed } from "./changes";
import { ChangeLabel, Lasting, UndoAll, Undone } from "./parts";
import type { Undo } from "./useUndo";

const PAGE = 50;
/** Up to this many changes, each starts with its diff open, and there is no need to search. */
const FEW = 8;

type Props = { run: string; active: boolean; undoing: Undo };

export function ChangesDialog({ onClose, ...props }: Props & { onClose: () => void }): ReactNode {
  const { record, failure } = props.undoing;
  const [search, setSearch] = useState("");
  const [limit, setLimit] = useState(PAGE);
  const all = useMemo(() => listed(record?.changes ?? []), [record]);
  const found = all.filter(({ path }) => path.toLowerCase().includes(search.toLowerCase()));
  return (
    <Dialog title="Changes to files" wide onClose={onClose}>
      <div className="row">
        <p className="grow muted">{record ? counted(all) : !failure && <Spinner />}</p>
        {props.active ? (
          <p className="muted">They can be undone once the run has ended.</p>
        ) : (
          <UndoAll {...props.undoing}>Undo all</UndoAll>
        )}
      </div>
      {failure?.path === undefined && <Failure error={failure?.text} />}
      <Lasting record={record} whole />
      {all.length > FEW && <SearchField label="Find a file" value={search} onChange={setSearch} />}
      <ul className="changes">
        {found.slice(0, limit).map((change) => (
          <Change key={change.path} change={change} startsOpen={all.length <= FEW} {...props} />
        ))}
      </ul>
      {found.length === 0 && search !== "" && <p className="muted">No path has this in it.</p>}
      {found.length > limit && (
        <Button data-repeatable onClick={() => setLimit(limit + 4 * PAGE)}>
          Show more of the {found.length.toLocaleString("en")}
        </Button>
      )}
    </Dialog>
  );
}

function Change({
  run,
  active,
  undoing,
  change,
  startsOpen,
}: Props & { change: UndoableChange; startsOpen: boolean }): ReactNode {
  const { path, file, undone, obstacle } = change;
  const [open, setOpen] = useState(startsOpen);
  return (
    <li className="stack" aria-label={path}>
      <div className="change" data-undone={undone}>
        <IconButton
          icon={open ? ChevronDown : ChevronRight}
          compact
          label={`Diff of ${path}`}
          aria-expanded={open}
          disabled={isFolder(change)}
          onClick={() => setOpen(!open)}
        />
        <ChangeLabel change={change} />
        {undone && <Undone />}
        {obstacle !== undefined && (
          <Badge tone="warn" title={sentence(obstacle)}>
            Cannot be undone
          </Badge>
        )}
        {!active && canUndo(change) && (
          <Button
            compact
            icon={Undo2}
            aria-label={`Undo ${path}`}
            aria-disabled={undoing.busy}
            onClick={() => undoing.undo(path)}
          >
            Undo
          </Button>
        )}
        {file && <DownloadButton file={file} />}
      </div>
      {undoing.failure?.path === path && <Failure error={undoing.failure.text} />}
      {open && !isFolder(change) && <Diff run={run} change={change} />}
    </li>
  );
}

function Diff({ run, change: { path, before } }: { run: string; change: UndoableChange }): ReactNode {
  const { value, error } = useCached(["diff", run, path], () => api.diff({ run, path }));
  if (!value) return error ? <Failure error={error} /> : <Spinner />;
  return (
    <>
      {value.diff && <Code text={showInvisible(value.diff)} language="diff" />}
      {value.note && (
        <p className="small muted">
          <WithCode text={sentence(value.note)} />
        </p>
      )}
      {before && !value.diff && (
        <div className="file-chip">
          <FileButton file={before} detail="As it was before" />
        </div>
      )}
    </>
  );
}
