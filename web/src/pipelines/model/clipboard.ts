// Stages travel as a small pipeline file in JSON, so they can be pasted into another pipeline or a text editor.

import type { PipelineFile, Stage } from "../../api/types.gen";
import { boundsOf, type Point, ROW_GAP, snap } from "./geometry";
import { idsOf, isChannel } from "./graph";
import { boxesOf, placesOf, withPlaces } from "./layout";
import { freeName, getsMessage, parseReference, withRemaining, withRenamed } from "./stage";
import { isRecord, readJson } from "./values";

type Check = (value: unknown) => boolean;

const text: Check = (value) => typeof value === "string";
const number: Check = (value) => typeof value === "number";
const flag: Check = (value) => typeof value === "boolean";
const anything: Check = () => true;
const list =
  (item: Check): Check =>
  (value) =>
    Array.isArray(value) && value.every(item);
const shape =
  (fields: Record<string, Check>, ...required: string[]): Check =>
  (value) =>
    isRecord(value) &&
    required.every((key) => key in value) &&
    Object.entries(value).every(([key, item]) => Object.hasOwn(fields, key) && fields[key]?.(item));

const condition = shape({ field: text, equals: anything, contains: text });
const STAGE_FIELDS: Record<keyof Stage, Check> = {
  id: text,
  skill: text,
  tool: text,
  pipeline: text,
  branch: shape({ ask: text, cases: list(shape({ label: text, when: condition }, "label")) }, "cases"),
  join: (value) => value === "text" || value === "json",
  approval: text,
  from: text,
  to: text,
  after: list(text),
  unwired: flag,
  input: text,
  args: anything,
  for_each: shape({ field: text, files: flag, concurrency: number }),
  loop: shape({ max: number, until: condition }, "max"),
  tools: list(text),
  model: text,
  timeout: number,
  retries: number,
  allow_truncated: flag,
  schema: anything,
};
const point: Check = (value) => Array.isArray(value) && value.length === 2 && value.every(number);
const FILE_FIELDS: Record<keyof PipelineFile, Check> = {
  name: text,
  description: text,
  trigger: text,
  channel: text,
  stages: list(shape(STAGE_FIELDS, "id")),
  layout: (value) => isRecord(value) && Object.values(value).every(point),
};

/** Whether a value from the clipboard or the browser's storage can be drawn. The server checks its meaning. */
export function isPipelineFile(value: unknown): value is PipelineFile {
  if (!shape(FILE_FIELDS, "stages")(value)) return false;
  const file = value as PipelineFile;
  return idsOf(file).size === file.stages.length && !file.stages.some(({ id }) => isChannel(id));
}

/** The chosen stages with their places, and only the wires among them. */
function extract(file: PipelineFile, ids: ReadonlySet<string>): PipelineFile {
  const stages = file.stages
    .filter(({ id }) => ids.has(id))
    .map((stage) =>
      getsMessage(stage)
        ? stage
        : withRemaining(stage, stage.after?.filter((entry) => ids.has(parseReference(entry).from)) ?? []),
    );
  return withPlaces({ stages }, new Map([...placesOf(file)].filter(([id]) => ids.has(id) && !isChannel(id))));
}

export function copy(file: PipelineFile, ids: ReadonlySet<string>): string | null {
  const part = extract(file, ids);
  return part.stages.length > 0 ? JSON.stringify(part, null, 2) : null;
}

/** Adds copied stages under free ids, at this place or else below everything. Null when the text holds none. */
export function paste(
  file: PipelineFile,
  copied: string,
  at?: Point,
): { file: PipelineFile; ids: string[] } | null {
  const parsed = readJson(copied);
  if (!("value" in parsed) || !isPipelineFile(parsed.value) || parsed.value.stages.length === 0) return null;
  const part = extract(parsed.value, idsOf(parsed.value));
  const taken = idsOf(file);
  const names = new Map<string, string>();
  for (const { id } of part.stages) {
    const name = freeName(id, taken);
    names.set(id, name);
    taken.add(name);
  }
  const boxes = [...boxesOf(part)].filter(([id]) => !isChannel(id));
  const origin = boundsOf(boxes.map(([, box]) => box));
  const board = boundsOf(boxesOf(file).values());
  const [x, y] = at ?? [origin.x, board.y + board.height + ROW_GAP];
  const places = placesOf(file);
  for (const [id, box] of boxes)
    places.set(names.get(id) ?? id, snap([x + box.x - origin.x, y + box.y - origin.y]));
  const stages = [...file.stages, ...part.stages.map((stage) => withRenamed(stage, names))];
  return { file: withPlaces({ ...file, stages }, places), ids: [...names.values()] };
}
