import { ExternalLink } from "lucide-react";
import type { ReactNode } from "react";
import { readStored } from "../state/stored";

/** By the scheme of their `SCHEME://file/PATH:LINE` links. */
export const EDITORS = { vscode: "VS Code", cursor: "Cursor", zed: "Zed" };
export type Editor = keyof typeof EDITORS;

export function OpenInEditor({ path, line }: { path: string; line?: number | null }): ReactNode {
  const editor = readStored<Editor>("editor") ?? "vscode";
  const file = path.split(/[\\/]/).filter(Boolean).map(encodeURIComponent).join("/");
  const label = `Open in ${EDITORS[editor]}`;
  return (
    <a
      href={`${editor}://file/${file}:${line ?? 1}`}
      className="button ghost square"
      aria-label={label}
      title={label}
    >
      <ExternalLink />
    </a>
  );
}
