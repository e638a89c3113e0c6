import type { ReactNode } from "react";
import { Button } from "./Button";
import { Notice } from "./basics";
import { Code } from "./Code";
import { Fold } from "./Fold";

type Props = { theirs: string; onTakeTheirs: () => void; onKeepMine: () => void };

/** A file changed on disk while it was being edited in the page. */
export function Conflict({ theirs, onTakeTheirs, onKeepMine }: Props): ReactNode {
  return (
    <Notice tone="warn">
      <div className="stack">
        <Fold summary="The file was changed elsewhere since you began. See that version">
          <Code text={theirs} />
        </Fold>
        <div className="wrap">
          <Button compact onClick={onTakeTheirs}>
            Take that version
          </Button>
          <Button compact onClick={onKeepMine}>
            Save mine over it
          </Button>
        </div>
      </div>
    </Notice>
  );
}
