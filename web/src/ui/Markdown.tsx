// Markdown becomes React elements and never HTML, so nothing in it can run or restyle anything. The only images that
// it loads are the files that `FindFileContext` knows.

import { lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { createElement, Fragment, memo, type ReactNode, use } from "react";
import { FileLink, FindFileContext, Picture } from "../files/FileLink";
import { formatOf } from "../files/formats";
import type { FindFile } from "../files/names";
import { Code } from "./Code";

/** Longer text is shown as it is, because parsing it for every token would stall the page. */
const MAX_MARKDOWN_LENGTH = 100_000;
const MAX_NESTING = 24;
/** Lists or quotes nested 50 deep. No real text has them, and the parser would be very slow. */
const TOO_DEEP = /(?:(?:[-*+>]|\d\.) ){50}/;

export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  const blocks = parse(text);
  if (!blocks) return <div className="markdown verbatim">{text}</div>;
  return (
    <div className="markdown" dir="auto">
      {blocks.map((token, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: streamed text only grows at its end
        <Block key={index} token={token} />
      ))}
    </div>
  );
});

function parse(text: string): Token[] | undefined {
  try {
    return text.length > MAX_MARKDOWN_LENGTH || TOO_DEEP.test(text)
      ? undefined
      : lexer(text, { gfm: true, breaks: true });
  } catch {
    // Nesting that overflows the parser's stack.
    return undefined;
  }
}

/** While a reply streams, only its last block renders again. */
const Block = memo(
  ({ token }: { token: Token }): ReactNode =>
    render(token as MarkedToken, { depth: 0, findFile: use(FindFileContext), inLink: false }),
  ({ token: a }, { token: b }) => a.raw === b.raw && !a.raw.includes("["),
);

/** Where a token stands. A link cannot hold another. */
type Place = { depth: number; findFile: FindFile; inLink: boolean };

function render(token: MarkedToken, place: Place): ReactNode {
  if (place.depth > MAX_NESTING) return token.raw;
  const all = (tokens: readonly Token[], inLink = place.inLink): ReactNode => {
    const inner = { ...place, depth: place.depth + 1, inLink };
    return createElement(Fragment, null, ...tokens.map((child) => render(child as MarkedToken, inner)));
  };
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "paragraph":
      return <p>{all(token.tokens)}</p>;
    case "heading":
      // The page's own headings take the first two levels.
      return createElement(`h${Math.min(Math.max(token.depth + 1, 3), 6)}`, null, all(token.tokens));
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return createElement(token.type, null, all(token.tokens));
    case "br":
    case "hr":
      return createElement(token.type);
    case "code":
      return <Code text={token.text} language={token.lang?.split(/\s/)[0] || "text"} />;
    case "codespan": {
      const code = <code>{token.text}</code>;
      return place.findFile(token.text) ? link(token.text, code, place) : code;
    }
    case "list":
      return token.ordered ? (
        <ol start={token.start || undefined}>{all(token.items)}</ol>
      ) : (
        <ul>{all(token.items)}</ul>
      );
    case "list_item":
      return <li>{all(token.tokens)}</li>;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return table(token, all);
    case "link":
      return link(token.href, all(token.tokens, true), place);
    case "image": {
      // Loading any other image would tell its host whatever the model put in the address.
      const file = place.findFile(token.href);
      const label = `Image: ${token.text || token.href}`;
      const drawn = file && formatOf(file) === "image" && (
        <Picture file={file} alt={token.text || file.name} fallback={label} />
      );
      return link(token.href, drawn || label, place);
    }
    case "text":
      return token.tokens ? all(token.tokens) : decodeEntities(token.text);
    case "escape":
      return token.text;
    case "html":
      return token.block ? <p className="verbatim">{token.raw.trimEnd()}</p> : token.raw;
  }
}

function table({ header, rows }: Tokens.Table, all: (tokens: Token[]) => ReactNode): ReactNode {
  const row = (cells: Tokens.TableCell[]): ReactNode =>
    createElement(
      "tr",
      null,
      ...cells.map((cell) =>
        createElement(
          cell.header ? "th" : "td",
          { style: { textAlign: cell.align ?? undefined } },
          all(cell.tokens),
        ),
      ),
    );
  return (
    <table>
      <thead>{row(header)}</thead>
      {createElement("tbody", null, ...rows.map(row))}
    </table>
  );
}

function link(href: string, label: ReactNode, { findFile, inLink }: Place): ReactNode {
  if (inLink) return label;
  const file = findFile(href);
  if (file) return <FileLink file={file}>{label}</FileLink>;
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return label;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {label}
    </a>
  );
}

/** Only the entity itself reaches the HTML parser. */
function decodeEntities(text: string): string {
  return text.replace(
    /&#?\w{1,32};/g,
    (entity) => new DOMParser().parseFromString(`<body>${entity}`, "text/html").body.textContent,
  );
}
