import { createContext, type ReactNode, use, useState } from "react";
import { fileUrl } from "../api/client";
import type { FileInfo } from "../api/types.gen";
import type { FindFile } from "./names";
import { openPreview } from "./previewing";

export const FindFileContext = createContext<FindFile>(() => undefined);

type Props = { file: FileInfo; className?: string; children: ReactNode };

/** A click opens the preview. As it is a real link, the browser's own ways to save one work too. */
export function FileLink({ file, className, children }: Props): ReactNode {
  const findFile = use(FindFileContext);
  return (
    <a
      href={fileUrl(file)}
      download={file.name}
      className={className}
      title={file.path ?? file.name}
      draggable={false}
      onClick={(event) => {
        if (event.ctrlKey || event.metaKey || event.altKey || event.shiftKey) return;
        event.preventDefault();
        openPreview(file, findFile);
      }}
    >
      {children}
    </a>
  );
}

/** `fallback` shows if the browser cannot draw the file. */
export function Picture({
  file,
  alt,
  fallback,
}: {
  file: FileInfo;
  alt: string;
  fallback: ReactNode;
}): ReactNode {
  const [broken, setBroken] = useState<string>();
  if (broken === file.id) return fallback;
  return (
    <img
      className="picture"
      src={fileUrl(file)}
      alt={alt}
      loading="lazy"
      draggable={false}
      onError={() => setBroken(file.id)}
    />
  );
}
