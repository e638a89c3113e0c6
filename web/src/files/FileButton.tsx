import "./files.css";
import {
  Download,
  File,
  FileCode,
  FileImage,
  FileSpreadsheet,
  FileText,
  type LucideIcon,
  Presentation,
} from "lucide-react";
import type { ReactNode } from "react";
import { fileUrl } from "../api/client";
import type { FileInfo } from "../api/types.gen";
import { fileSize, showInvisible } from "../ui/format";
import type { Tone } from "../ui/kinds";
import { FileLink, Picture } from "./FileLink";
import { type Format, formatOf } from "./formats";

/** A thumbnail is the whole file, so a larger image keeps its icon. */
const MAX_THUMBNAIL_BYTES = 16 * 2 ** 20;

const LOOKS: Record<Format, [LucideIcon, Tone]> = {
  image: [FileImage, "pipeline"],
  pdf: [FileText, "danger"],
  html: [FileCode, "accent"],
  table: [FileSpreadsheet, "ok"],
  slides: [Presentation, "warn"],
  document: [FileText, "channel"],
  text: [FileCode, "logic"],
  other: [File, "neutral"],
};

export function hasThumbnail(file: FileInfo): boolean {
  return formatOf(file) === "image" && file.size <= MAX_THUMBNAIL_BYTES;
}

/** A file's icon or thumbnail, its name and its size. `detail` stands before the size. */
export function FileButton({ file, detail }: { file: FileInfo; detail?: string }): ReactNode {
  const [Icon, tone] = LOOKS[formatOf(file)];
  return (
    <FileLink file={file} className="file-button">
      <span className="file-icon" data-tone={tone}>
        {hasThumbnail(file) ? <Picture file={file} alt="" fallback={<Icon />} /> : <Icon />}
      </span>
      <FileLabel name={file.name} detail={[detail, fileSize(file.size)].filter(Boolean).join(" · ")} />
    </FileLink>
  );
}

export function FileLabel({ name, detail }: { name: string; detail: string }): ReactNode {
  return (
    <div className="grow">
      <p className="truncate file-name">{showInvisible(name)}</p>
      <p className="truncate file-detail">{showInvisible(detail)}</p>
    </div>
  );
}

export function DownloadButton({ file }: { file: FileInfo }): ReactNode {
  const label = `Download ${file.name}`;
  return (
    <a
      className="button ghost compact square"
      href={fileUrl(file)}
      download={file.name}
      aria-label={label}
      title={label}
    >
      <Download />
    </a>
  );
}
