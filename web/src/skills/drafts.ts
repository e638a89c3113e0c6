// Unsaved edits of skills' files. Each is kept under its file's path, and outlasts that file.

import type { Draft, FileContent, SkillInfo } from "../api/types.gen";
import { asideKey, draftKeys, readDraft, writeDraft } from "../state/drafts";
import type { State } from "../state/reducer";

/** `hash` is that of the version that the text began from, and `id` the skill that the file held then. */
export type Edit = FileContent & { id?: string };

const PREFIX = "skill.";

export const editKey = (file: string): string => PREFIX + file;

export function editOf(file: string): Edit | undefined {
  return readDraft<Edit>(editKey(file));
}

/** Every file with an unsaved edit. */
export function editedFiles(): string[] {
  return draftKeys(PREFIX).map((key) => key.slice(PREFIX.length));
}

type Files = Pick<State, "defaultSkills" | "agents" | "diagnostics">;

/** Whether the server reads a skill from this file, or has tried to. */
export function isOnDisk({ defaultSkills, agents, diagnostics }: Files, file: string): boolean {
  if (diagnostics.has(file)) return true;
  const loaded = [...defaultSkills.values(), ...agents.flatMap((agent) => agent.own_skills)];
  return loaded.some((skill) => skill.path === file);
}

/** Whether the edit belongs to this skill. A moved file keeps its id or, if its path gave the id, its hash. */
export function isSameSkill(skill: SkillInfo, edit: Edit | undefined): boolean {
  return edit !== undefined && (edit.id === skill.id || edit.hash === skill.hash);
}

/** The file that has gone, and whose edit belongs to this skill now. */
export function formerFileOf(state: State, skill: SkillInfo): string | undefined {
  return editedFiles().find((file) => isSameSkill(skill, editOf(file)) && !isOnDisk(state, file));
}

/** Takes an edit along to its file's new place. One that is there already is set aside. */
export function moveEdit(from: string, { id, path: to }: SkillInfo): void {
  const edit = editOf(from);
  if (!edit || from === to) return;
  const asideOf = (file: string): Edit[] => readDraft<Edit[]>(asideKey(editKey(file))) ?? [];
  const aside = [...asideOf(to), ...asideOf(from), editOf(to) ?? []].flat();
  if (aside.length > 0) writeDraft(asideKey(editKey(to)), aside);
  writeDraft(editKey(to), { ...edit, id });
  writeDraft(asideKey(editKey(from)), undefined);
  writeDraft(editKey(from), undefined);
}

/** Text to run in place of the file at `path`, whose name tells the syntax. */
export function asRunDraft(path: string, content: string): Draft {
  return { file: path.split(/[\\/]/).at(-1) ?? "", content };
}
