// Words errors for the page's forms, without the folders and parser messages that a terminal would show.

import { messageOf } from "../api/client";
import { parseExact } from "../api/json";
import type { Diagnostic } from "../api/types.gen";
import { capitalised, fileName } from "./format";

/** With a capital and a full stop. The server's messages have neither, so that they can be joined. */
export function sentence(text: string): string {
  const trimmed = text.trim();
  return capitalised(trimmed) + (/[.!?…]$/.test(trimmed) ? "" : ".");
}

const FILE_PATH = /(?<!\S)\/\S+\.(?:ya?ml|md)(?=[.,:]?(?:\s|$))/g;

/** Names a file without its folders, unless they are what tells it from another. */
function withShortPath(message: string): string {
  const paths = new Set(message.match(FILE_PATH));
  return paths.size === 1 ? message.replace(FILE_PATH, (path) => `\`${fileName(path)}\``) : message;
}

function errorsIn(error: unknown): Diagnostic[] {
  const diagnostics = error instanceof Error && "diagnostics" in error ? error.diagnostics : [];
  return (diagnostics as Diagnostic[]).filter(({ severity }) => severity === "error");
}

/** A refused file gives one line for each cause, with its fix. Files are named only to tell several apart. */
export function errorText(error: unknown): string {
  const found = errorsIn(error);
  if (found.length === 0) return sentence(withShortPath(messageOf(error)));
  const several = new Set(found.map(({ path }) => path)).size > 1;
  const lines = found.map(({ path, message, fix }) =>
    [several && `${fileName(path)}:`, sentence(message), fix && sentence(fix)].filter(Boolean).join(" "),
  );
  return [...new Set(lines)].join("\n");
}

/** Parses what was typed into a field. Each browser words its parser's messages in its own way, so none is shown. */
export function parseJson(text: string): unknown {
  try {
    return parseExact(text);
  } catch (error) {
    const line = /line (\d+)/.exec(messageOf(error))?.[1];
    const where = line === undefined ? "" : ` Look at line ${line}.`;
    throw new Error(
      `This is not valid JSON.${where} Names and text need straight double quotes, every bracket must close, and no comma may follow the last entry.`,
    );
  }
}
