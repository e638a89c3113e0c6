// What a file is, as far as showing it goes.

import type { FileInfo } from "../api/types.gen";

export type Format = "image" | "pdf" | "html" | "table" | "slides" | "document" | "text" | "other";

/** The kinds that every supported browser draws. In an `img`, an SVG runs nothing and loads nothing. */
const IMAGE = /^image\/(png|jpeg|gif|webp|avif|bmp|svg\+xml|x-icon)$/;

export function extensionOf({ name }: FileInfo): string {
  return /\.([^.]+)$/.exec(name)?.[1]?.toLowerCase() ?? "";
}

export function formatOf(file: FileInfo): Format {
  const type = file.media_type;
  const extension = extensionOf(file);
  if (IMAGE.test(type)) return "image";
  if (type === "application/pdf") return "pdf";
  if (type === "text/html") return "html";
  if (/^(csv|tsv|xls[xmb]?|ods)$/.test(extension)) return "table";
  if (/^(ppt[xm]|odp)$/.test(extension)) return "slides";
  if (/^(md|markdown|doc[xm]|odt)$/.test(extension)) return "document";
  return /^text\/|json|xml|script|yaml|toml|x-sh$/.test(type) ? "text" : "other";
}
