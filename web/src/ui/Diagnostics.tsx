import type { ReactNode } from "react";
import type { Diagnostic } from "../api/types.gen";
import { Notice, WithCode } from "./basics";
import { capitalised } from "./format";

export const SEVERITY_TONES = { error: "danger", warning: "warn", info: "neutral" } as const;

export function withLine({ line, message }: Diagnostic): string {
  return line === null ? message : `Line ${line}: ${message}`;
}

/** A message of the server's, with what it has between backticks as code. */
export function Sentence({ text }: { text: string }): ReactNode {
  return <WithCode text={capitalised(text)} />;
}

export function Diagnostics({ diagnostics }: { diagnostics: readonly Diagnostic[] }): ReactNode {
  return diagnostics.map((found, index) => (
    // biome-ignore lint/suspicious/noArrayIndexKey: the list is always replaced whole
    <Notice key={index} tone={SEVERITY_TONES[found.severity]}>
      <p>
        <Sentence text={withLine(found)} />
      </p>
      {found.fix && (
        <p className="muted">
          <Sentence text={found.fix} />
        </p>
      )}
    </Notice>
  ));
}
