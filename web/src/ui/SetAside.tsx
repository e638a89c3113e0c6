import type { ReactNode } from "react";
import { asideKey, readDraft, useDraft, writeDraft } from "../state/drafts";
import { Button } from "./Button";
import { Notice } from "./basics";

/** Offers back, newest first, what `setAside` took from the draft with this key. */
export function SetAside({ draftKey }: { draftKey: string }): ReactNode {
  const [aside = [], setAside] = useDraft<unknown[]>(asideKey(draftKey));
  if (aside.length === 0) return null;
  const keep = (drafts: unknown[]): void => setAside(drafts.length > 0 ? drafts : undefined);
  const older = aside.slice(0, -1);

  function bringBack(): void {
    // What was typed since takes its turn among the others.
    const current = readDraft(draftKey);
    keep(current === undefined ? older : [current, ...older]);
    writeDraft(draftKey, aside.at(-1));
  }

  return (
    <Notice tone="neutral">
      <div className="wrap">
        <span className="grow">
          {aside.length === 1 ? "Your text was set aside." : `${aside.length} of your texts were set aside.`}
        </span>
        <Button compact onClick={bringBack}>
          Bring it back
        </Button>
        <Button compact variant="ghost" onClick={() => keep(older)}>
          Forget it
        </Button>
      </div>
    </Notice>
  );
}
