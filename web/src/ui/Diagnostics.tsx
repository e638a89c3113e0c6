import type { ReactNode } from "react";
import type { Diagnostic } from "../api/types.gen";
import { Notice } from "./basics";

export const SEVERITY_TONES = { error: "danger", warning: "warn", info: "neutral" } as const;

export function withLine({ line, message }: Diagnostic): string {
  return line === null ? message : `Line ${line}: ${message}`;
}

export function Diagnostics({ diagnostics }: { diagnostics: readonly Diagnostic[] }): ReactNode {
  return diagnostics.map((found, index) => (
    // biome-ignore lint/suspicious/noArrayIndexKey: the list is always replaced whole
    <Notice key={index} tone={SEVERITY_TONES[found.severity]}>
      <p>{withLine(found)}</p>
      {found.fix && <p className="muted">{found.fix}</p>}
    </Notice>
  ));
}
