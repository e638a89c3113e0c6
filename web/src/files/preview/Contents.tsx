// The tables or the text that the server reads out of a file.

import { createElement, type ReactNode, useState } from "react";
import type { FileInfo, Table } from "../../api/types.gen";
import { useResource } from "../../state/cache";
import { Failure, Notice, Spinner, WithCode } from "../../ui/basics";
import { Code } from "../../ui/Code";
import { sentence } from "../../ui/errors";
import { Markdown } from "../../ui/Markdown";
import { extensionOf, formatOf } from "../formats";
import { Tabs } from "./Tabs";

const NUMBER = /^[-+]?\p{Sc}?[\d,]*\.?\d+%?$/u;

export function Contents({ file }: { file: FileInfo }): ReactNode {
  const { value, error } = useResource("preview", file.id);
  if (!value) return error ? <Failure error={error} /> : <Spinner />;
  const { tables, text, note } = value;
  return (
    <>
      {note && (
        <Notice tone="neutral">
          <WithCode text={sentence(note)} />
        </Notice>
      )}
      {tables.length > 0 ? <Sheets tables={tables} /> : text && <Text file={file} text={text} />}
      {!note && !text && tables.length === 0 && <p className="muted">It has no text.</p>}
    </>
  );
}

function Text({ file, text }: { file: FileInfo; text: string }): ReactNode {
  const format = formatOf(file);
  if (format === "document" || format === "slides") return <Markdown text={text} />;
  // The highlighter knows languages by their usual extensions too.
  const language = extensionOf(file).replace(/^patch$/, "diff");
  return <Code text={text} language={language === "txt" ? undefined : language} />;
}

function Sheets({ tables }: { tables: Table[] }): ReactNode {
  const [chosen, setChosen] = useState(0);
  const { name = "", rows = [] } = tables[chosen] ?? {};
  return (
    <>
      {tables.length > 1 && (
        <Tabs names={tables.map((table) => table.name)} chosen={chosen} onChoose={setChosen} />
      )}
      {rows.length > 0 ? (
        <Sheet key={chosen} name={name} rows={rows} />
      ) : (
        <p className="muted">It has no rows.</p>
      )}
    </>
  );
}

function Sheet({ name, rows }: Table): ReactNode {
  const [head = [], ...body] = rows;
  const width = Math.max(...rows.map((cells) => cells.length));
  const numeric = Array.from({ length: width }, (_, column) =>
    body.every((cells) => !cells[column] || NUMBER.test(cells[column])),
  );
  const row = (tag: "th" | "td", cells: string[]): ReactNode =>
    createElement(
      "tr",
      null,
      ...numeric.map((isNumeric, column) =>
        createElement(tag, { className: isNumeric ? "numeric" : undefined, dir: "auto" }, cells[column]),
      ),
    );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section className="sheet" aria-label={name} tabIndex={0}>
      <table>
        <thead>{row("th", head)}</thead>
        {createElement("tbody", null, ...body.map((cells) => row("td", cells)))}
      </table>
    </section>
  );
}
