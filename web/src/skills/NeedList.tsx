import "./needs.css";
import { Check, CircleDashed } from "lucide-react";
import type { ReactNode } from "react";
import type { NeedKind, SkillNeed, SkillNeeds } from "../api/types.gen";
import { WithCode } from "../ui/basics";
import { showInvisible } from "../ui/format";

const KINDS: Record<NeedKind, string> = {
  program: "Program",
  python: "Python package",
  npm: "npm package",
  key: "Key",
};

type Props = {
  report: SkillNeeds;
  /** What a view has for a missing key. */
  keyAction?: (name: string) => ReactNode;
};

/** What is missing comes first. */
export function NeedList({ report: { needs, notes, can_set_up }, keyAction }: Props): ReactNode {
  // The fix of a package or a key is a command line, where the page has a button.
  const showsFix = ({ kind }: SkillNeed): boolean => kind === "program" || (kind !== "key" && !can_set_up);
  return (
    <>
      <ul className="needs" aria-label="Needs">
        {needs
          .toSorted((a, b) => Number(a.met) - Number(b.met))
          .map((need) => (
            <li key={`${need.kind} ${need.name}`}>
              {need.met ? (
                <Check className="toned" data-tone="ok" role="img" aria-label="Met" />
              ) : (
                <CircleDashed className="toned" data-tone="warn" role="img" aria-label="Missing" />
              )}
              <div className="grow">
                <code>{showInvisible(need.name)}</code>
                <p className="small muted">
                  {KINDS[need.kind]}, from {showInvisible(need.source)}.{" "}
                  {need.fix && showsFix(need) && <WithCode text={need.fix} />}
                </p>
              </div>
              {!need.met && need.kind === "key" && keyAction?.(need.name)}
            </li>
          ))}
      </ul>
      {[...new Set(notes)].map((note) => (
        <p key={note} className="small muted verbatim">
          <WithCode text={showInvisible(note)} />
        </p>
      ))}
    </>
  );
}
