import type { ReactNode } from "react";
import type { Loaded } from "../api/types.gen";
import { Fold } from "../ui/Fold";
import { count } from "../ui/format";
import { KINDS } from "../ui/kinds";

function outcome({ bytes, tokens, truncated, withheld }: Loaded): string {
  if (bytes === 0) return withheld === null ? "Nothing to load" : "Withheld";
  return `about ${count(tokens, "token")}${truncated ? ", cut short" : ""}`;
}

/** What a step's context and memory strategies put in front of the model. */
export function LoadedContext({ loaded }: { loaded: readonly Loaded[] }): ReactNode {
  return loaded.map((load) => {
    const Icon = KINDS[load.kind].icon;
    const summary = (
      <>
        <Icon className="muted" />
        <span className="grow truncate">{load.strategy}</span>
        <span className="call-end muted">{outcome(load)}</span>
      </>
    );
    const lines = [
      `${count(load.bytes, "byte")} for ${load.skill}`,
      load.withheld,
      load.note,
      ...load.sources,
    ];
    return (
      <Fold key={`${load.skill} ${load.strategy}`} className="call" summary={summary}>
        <p className="verbatim muted">{lines.filter(Boolean).join("\n")}</p>
      </Fold>
    );
  });
}
