import { type ReactNode, useState } from "react";
import type { FileInfo } from "../api/types.gen";
import { Button } from "../ui/Button";
import { FileButton, hasThumbnail } from "./FileButton";
import { FileLink, Picture } from "./FileLink";

const FIRST = 6;
const PAGE = 50;

export type ChipsProps = {
  label: string;
  files: readonly FileInfo[];
  /** Images show large enough to be looked at. */
  pictures?: boolean;
};

export default function Chips({ label, files, pictures }: ChipsProps): ReactNode {
  const [listed, setListed] = useState(FIRST);
  return (
    <ul className="file-chips" aria-label={label}>
      {files.slice(0, listed).map((file, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a list may hold a file twice, and never changes its order
        <li key={index} className="file-chip">
          {pictures && hasThumbnail(file) ? (
            <FileLink file={file} className="file-picture">
              <Picture file={file} alt={file.name} fallback={file.name} />
            </FileLink>
          ) : (
            <FileButton file={file} />
          )}
        </li>
      ))}
      {files.length > listed && (
        <li>
          <Button variant="ghost" compact data-repeatable onClick={() => setListed(listed + PAGE)}>
            {(files.length - listed).toLocaleString("en")} more
          </Button>
        </li>
      )}
    </ul>
  );
}
