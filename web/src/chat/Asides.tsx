// What happened between a step's calls: what the user wrote meanwhile, and how the transcript was made to fit.

import { FoldVertical } from "lucide-react";
import type { ReactNode } from "react";
import type { FileInfo } from "../api/types.gen";
import { Files } from "../files/lists";
import type { Aside } from "../state/step";
import { Fold } from "../ui/Fold";
import { Section } from "../ui/Panel";

export function Bubble({ text, files = [] }: { text: string; files?: readonly FileInfo[] }): ReactNode {
  return (
    <>
      <Files label="Attachments" files={files} pictures />
      {text !== "" && (
        <p className="bubble verbatim" dir="auto">
          {text}
        </p>
      )}
    </>
  );
}

export function Asides({ asides }: { asides: readonly Aside[] }): ReactNode {
  return asides.map((aside) =>
    aside.kind === "compaction" ? (
      <Compaction key={aside.n} {...aside} />
    ) : (
      <Bubble key={aside.n} {...aside} />
    ),
  );
}

function Compaction({ summary, tokensBefore, tokensAfter }: Aside & { kind: "compaction" }): ReactNode {
  const what = summary ? `Older messages ${summary.text ? "summarised" : "left out"}` : "Results set aside";
  const heading = (
    <>
      <FoldVertical />
      <span className="grow truncate">{what}</span>
      <span className="muted call-end">
        {tokensBefore.toLocaleString("en")} → {tokensAfter.toLocaleString("en")} tokens
      </span>
    </>
  );
  const kept = { "What you wrote": summary?.requests, "Calls with effects": summary?.effects };
  return (
    <Fold className="compaction" summary={heading}>
      <p className="muted">
        {summary
          ? "The chat keeps them all. From here on, the model gets this in their place."
          : "Results of tool calls gave way to fit the model's window. It is told so, and can read them again."}
      </p>
      {summary?.text && <p className="verbatim">{summary.text}</p>}
      {Object.entries(kept).map(
        ([title, lines = []]) =>
          lines.length > 0 && (
            <Section key={title} title={title}>
              <p className="verbatim">{lines.map((line) => `• ${line}`).join("\n")}</p>
            </Section>
          ),
      )}
    </Fold>
  );
}
