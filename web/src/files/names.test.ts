import { expect, test } from "vitest";
import type { FileChange, FileInfo } from "../api/types.gen";
import { fileFinder, type RunFiles } from "./names";

const file = (id: string, name: string): FileInfo => ({ id, name, media_type: "text/plain", size: 1 });
const made = (id: string, path: string): FileChange => ({ path, kind: "made", file: file(id, path) });
const run = (changes: FileChange[], attachments: FileInfo[] = []): RunFiles => ({
  changes: new Map(changes.map((change) => [change.path, change])),
  attachments,
  results: [],
});

const find = fileFinder(
  [
    run([
      made("new", "sales.xlsx"),
      made("chart", "out/a b.png"),
      made("odd", "50% #1.txt"),
      { path: "gone.md", kind: "deleted" },
    ]),
    run(
      [made("old", "sales.xlsx"), made("gone", "gone.md"), made("a", "a/x.md"), made("b", "b/x.md")],
      [file("given", "data.csv")],
    ),
  ],
  "/home/me/work",
);

test.each([
  ["sales.xlsx", "new"],
  ["sandbox:/mnt/data/sales.xlsx", "new"],
  ["file:///home/me/work/sales.xlsx#Totals", "new"],
  ["./out/a%20b.png", "chart"],
  ["a b.png", "chart"],
  ["50% #1.txt", "odd"],
  ["/home/me/work/b/x.md", "b"],
  ["/home/me/.skillwire/attachments/1/2/data.csv", "given"],
  ["x.md", undefined],
  ["gone.md", undefined],
  ["other/sales.xlsx", undefined],
  ["/home/me/work/other/sales.xlsx", undefined],
  ["https://example.com/sales.xlsx", undefined],
  ["//example.com/sales.xlsx", undefined],
  ["", undefined],
])("%j names the file %s", (reference, id) => {
  expect(find(reference)?.id).toBe(id);
});
