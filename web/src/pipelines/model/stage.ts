// One stage: its kind, its ways out, its id and the names that its templates use.

import { isExactNumber } from "../../api/json";
import type { JsonValue, Stage } from "../../api/types.gen";
import { isRecord, patched } from "./values";

export const KINDS = ["skill", "tool", "pipeline", "branch", "join", "approval", "from", "to"] as const;
export type Kind = (typeof KINDS)[number];

/** A way out of a stage. `null` is the usual one. */
export type Way = string | null;

/** A stage before it has a place in a pipeline. Its `id` gets a number if it is taken. */
export type Blueprint = Stage;

/** Names that templates give a meaning of their own. */
const TEMPLATE_WORDS = ["message", "input", "item", "index", "files"];
/** The ways out that every branch has. As on the server, letter case does not tell labels apart. */
const RESERVED_WAYS = ["otherwise", "error"];
const NAME = /^[\p{L}\p{M}\p{N}_-]{1,64}$/u;
const NAME_RULE = "Use up to 64 letters, digits, - and _.";

export function kindOf(stage: Stage): Kind {
  return KINDS.find((kind) => stage[kind] !== undefined) ?? "skill";
}

/** Whether the stage does work that can be repeated, timed and retried. */
export function doesWork(stage: Stage): boolean {
  return ["skill", "tool", "pipeline"].includes(kindOf(stage));
}

/** The way that a new follower is wired to. */
export function mainWay(stage: Stage): Way {
  return stage.branch ? (stage.branch.cases[0]?.label ?? "otherwise") : null;
}

export function waysOf(stage: Stage): Way[] {
  if (stage.branch) return [...stage.branch.cases.map(({ label }) => label), "otherwise", "error"];
  return stage.approval === undefined ? [null, "error"] : [null, "rejected", "error"];
}

/** An entry of `after`. */
export function reference(id: string, way: Way): string {
  return way === null ? id : `${id}.${way}`;
}

export function parseReference(entry: string): { from: string; way: Way } {
  const dot = entry.indexOf(".");
  return dot < 0 ? { from: entry, way: null } : { from: entry.slice(0, dot), way: entry.slice(dot + 1) };
}

/** With no entries, the stage gets the message. */
export function withAfter(stage: Stage, after: string[]): Stage {
  return patched(stage, { after: after.length > 0 ? [...new Set(after)] : undefined, unwired: undefined });
}

/** The stage with those of its wires that are left. If none is, it must not start to get every message. */
export function withRemaining(stage: Stage, after: string[]): Stage {
  return after.length > 0 ? withAfter(stage, after) : patched(stage, { after: undefined, unwired: true });
}

/** Whether it is wired from Input. */
export function getsMessage(stage: Stage): boolean {
  return !stage.after?.length && !stage.unwired;
}

/** The id of a pipeline with this name. The server takes it as it is. */
export function idFor(name: string): string {
  const words = name
    .toLowerCase()
    .normalize()
    .match(/[\p{L}\p{N}](?:[\p{L}\p{M}\p{N}]|_(?=[\p{L}\p{N}]))*/gu);
  // At four bytes a letter, this many fit into the longest id.
  return [...(words ?? []).join("-")].slice(0, 50).join("").replace(/[-_]$/, "");
}

export function idProblem(id: string, taken: ReadonlySet<string>): string | null {
  if (!NAME.test(id)) return NAME_RULE;
  if (TEMPLATE_WORDS.includes(id)) return `Templates already use {{${id}}}. Choose another id.`;
  return taken.has(id) ? "Another stage has this id." : null;
}

export function labelProblem(label: string, taken: ReadonlySet<string>): string | null {
  if (!NAME.test(label)) return NAME_RULE;
  const isSame = (other: string): boolean => other.toLowerCase() === label.toLowerCase();
  if (RESERVED_WAYS.some(isSame)) return `“${label}” is a built-in way out. Choose another label.`;
  return [...taken].some(isSame) ? "Another case has this label." : null;
}

/** The wanted name made valid, with a number added when it is taken. */
export function freeName(wanted: string, taken: ReadonlySet<string>): string {
  const name =
    wanted
      .replace(/[^\p{L}\p{M}\p{N}_-]+/gu, "-")
      .replace(/^-|-$/g, "")
      .slice(0, 56) || "stage";
  if (idProblem(name, taken) === null) return name;
  const stem = name.replace(/-\d+$/, "");
  let number = 2;
  while (taken.has(`${stem}-${number}`)) number += 1;
  return `${stem}-${number}`;
}

/** Follows renamed stages in `after`, `input` and `args`. */
export function withRenamed(stage: Stage, names: ReadonlyMap<string, string>): Stage {
  const inText = (text: string): string =>
    text.replace(
      /(\{\{\s*(?:files:\s*)?)([^\s.{}]+)(?=[^{}]*\}\})/g,
      (_, open: string, id: string) => open + (names.get(id) ?? id),
    );
  const inJson = (value: JsonValue): JsonValue => {
    if (typeof value === "string") return inText(value);
    if (Array.isArray(value)) return value.map(inJson);
    if (!isRecord(value) || isExactNumber(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inJson(item)]));
  };
  return patched(stage, {
    id: names.get(stage.id) ?? stage.id,
    after: stage.after?.map(parseReference).map(({ from, way }) => reference(names.get(from) ?? from, way)),
    input: stage.input === undefined ? undefined : inText(stage.input),
    args: stage.args === undefined ? undefined : inJson(stage.args),
  });
}
