// What skills lack, for their cards. Finding that out reads a skill's files, so it is known only once the
// skill's panel has been open.

import { create } from "zustand";
import { api, type SkillRef } from "../api/client";
import type { SkillNeeds } from "../api/types.gen";
import { subscribe } from "../state/store";

type Lack = { skill: SkillRef; names: string[] };

/** By the path of the skill's file. */
export const useLacking = create<ReadonlyMap<string, Lack>>(() => new Map());
/** The latest request for each, so that a slow answer does not replace a newer one. */
const underWay = new Map<string, Promise<unknown>>();

export function missingFrom(report: SkillNeeds | undefined): string[] {
  return (report?.needs ?? []).filter(({ met }) => !met).map(({ name }) => name);
}

export function noteNeeds(path: string, skill: SkillRef, report: SkillNeeds | undefined): void {
  underWay.delete(path);
  const names = missingFrom(report);
  const all = new Map(useLacking.getState());
  if (names.length > 0) all.set(path, { skill, names });
  else if (!all.delete(path)) return;
  useLacking.setState(all, true);
}

async function readAgain(path: string, skill: SkillRef): Promise<void> {
  const reading = api.skillNeeds(skill);
  underWay.set(path, reading);
  // After a failure the card no longer knows, and the panel says why.
  const report = await reading.catch(() => undefined);
  if (underWay.get(path) === reading) noteNeeds(path, skill, report);
}

subscribe((event) => {
  const concernsAll = event.type === "run.finished" || event.type === "snapshot";
  for (const [path, { skill }] of useLacking.getState()) {
    if (event.type === "skill.removed" && event.id === skill.id) noteNeeds(path, skill, undefined);
    if (concernsAll || (event.type === "skill.modified" && event.id === skill.id))
      void readAgain(path, skill);
  }
});
