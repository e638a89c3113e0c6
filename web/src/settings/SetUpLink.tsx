import type { ReactNode } from "react";
import { Link } from "wouter";

export const SEARCH_TOOL = "web_search";

/** Leads from a tool that is missing to the settings that bring it, where there are some. */
export function SetUpLink({ tool }: { tool: string }): ReactNode {
  if (tool !== SEARCH_TOOL) return null;
  return (
    // On a card, the click must not also open the card.
    <Link href="/settings/search" className="nodrag" onClick={(event) => event.stopPropagation()}>
      Set up search
    </Link>
  );
}
