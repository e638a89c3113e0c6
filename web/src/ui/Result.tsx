// What a run or a stage gave. It is usually Markdown, but a for-each gives a JSON list, and a schema an object.

import { type ReactNode, useMemo, useState } from "react";
import { parseExact } from "../api/json";
import { Button } from "./Button";
import { Code } from "./Code";
import { indentJson } from "./format";
import { Markdown } from "./Markdown";

const PAGE = 25;
/** A pipeline with several last stages gives each one's output under its id. */
const HEADING = /^(## [\p{L}\p{M}\p{N}_-]+\n\n)/mu;

function structureOf(text: string): object | undefined {
  try {
    return /^\s*[[{]/.test(text) ? (parseExact(text) as object) : undefined;
  } catch {
    return undefined;
  }
}

export function Result({ text }: { text: string }): ReactNode {
  const parts = useMemo(() => {
    const sections = text.startsWith("## ") ? text.split(HEADING) : [text];
    const all = sections.map((section) => ({ section, value: structureOf(section) }));
    return all.some(({ value }) => value) ? all : [{ section: text, value: undefined }];
  }, [text]);
  // biome-ignore lint/suspicious/noArrayIndexKey: a section has no id but its index
  return parts.map((part, index) => part.section && <Section key={index} {...part} />);
}

function Section({ section, value }: { section: string; value: object | undefined }): ReactNode {
  if (!value) return <Markdown text={section} />;
  const hasTexts = Array.isArray(value) && value.some((item) => typeof item === "string");
  return hasTexts ? <Items items={value} /> : <Code text={indentJson(section)} language="json" />;
}

function Items({ items }: { items: unknown[] }): ReactNode {
  const [listed, setListed] = useState(PAGE);
  return (
    <div className="stack">
      <ol className="result-items stack" aria-label="Items">
        {items.slice(0, listed).map((item, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: an item has no id but its index
          <li key={index}>
            <Result text={typeof item === "string" ? item : JSON.stringify(item)} />
          </li>
        ))}
      </ol>
      {items.length > listed && (
        <Button compact onClick={() => setListed(listed + 4 * PAGE)}>
          Show more of the {items.length.toLocaleString("en")} items
        </Button>
      )}
    </div>
  );
}
