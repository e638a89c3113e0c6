// Two versions of a skill side by side: their text, and their answers to one message.

import "./skills.css";
import { type ReactNode, useEffect, useRef } from "react";
import { navigate, useSearch } from "wouter/use-browser-location";
import { api, path } from "../api/client";
import type { JournalEntry, SkillInfo } from "../api/types.gen";
import { describeEntry, useJournal } from "../history/History";
import { useCached } from "../state/cache";
import { useDraft } from "../state/drafts";
import { DEFAULT_AGENT, ownerOf } from "../state/reducer";
import { useLive, useSkill } from "../state/store";
import { Failure } from "../ui/basics";
import { Dialog } from "../ui/Dialog";
import { ago } from "../ui/format";
import { createComparison } from "./codemirror";
import { asRunDraft, type Edit, editKey, editOf } from "./drafts";
import { Trial } from "./Trial";

const SIDES = ["left", "right"] as const;

/** A version is `saved`, `unsaved`, or a side of a journal entry, as in `12.before`. */
async function textOf(version: string, file: string): Promise<string> {
  if (version === "saved" || version === "unsaved")
    return ((version === "unsaved" && editOf(file)) || (await api.skillFile(file))).content;
  const [entry, side] = version.split(".");
  const text = (await api.journalEntry(Number(entry)))[side === "before" ? "before" : "after"];
  if (text === null) throw new Error("The history does not hold the text of that version.");
  return text;
}

function versionsOf(file: string, entries: readonly JournalEntry[]): Map<string, string> {
  const versions = new Map([["saved", "The saved file"]]);
  if (editOf(file)) versions.set("unsaved", "Your unsaved changes");
  for (const entry of entries) {
    if (
      entry.action === "enable" ||
      entry.action === "disable" ||
      (entry.relinked.length > 0 && entry.action === "relink")
    )
      continue;
    const change = `#${entry.id} · ${describeEntry(entry)}, ${ago(entry.at)}`;
    if (entry.action !== "delete") versions.set(`${entry.id}.after`, `After ${change}`);
    if (entry.action !== "create") versions.set(`${entry.id}.before`, `Before ${change}`);
  }
  return versions;
}

export default function Compare({ id }: { id: string }): ReactNode {
  const skill = useSkill(id);
  return skill ? <Sides skill={skill} /> : null;
}

function Sides({ skill }: { skill: SkillInfo }): ReactNode {
  const asked = new URLSearchParams(useSearch());
  const agent = useLive((state) => ownerOf(state, skill.id)) ?? DEFAULT_AGENT;
  const versions = versionsOf(skill.path, useJournal("skill", skill.id, agent).items ?? []);
  const chosen = { left: asked.get("left") ?? "saved", right: asked.get("right") ?? "saved" };
  const [edit] = useDraft<Edit>(editKey(skill.path));
  const { value: texts, error } = useCached(["skillFile", skill.path, chosen, edit], async () => ({
    left: await textOf(chosen.left, skill.path),
    right: await textOf(chosen.right, skill.path),
  }));
  const labelOf = (version: string): string => versions.get(version) ?? version;
  const editing = edit ? "/edit" : "";
  return (
    <Dialog
      title={`Compare versions of ${skill.name}`}
      wide
      onClose={() => navigate(path`/skills/${skill.id}` + editing)}
    >
      <div className="row">
        {SIDES.map((side) => (
          <select
            key={side}
            className="input"
            aria-label={`The ${side} version`}
            value={chosen[side]}
            onChange={(event) =>
              navigate(`?${new URLSearchParams({ ...chosen, [side]: event.target.value })}`, {
                replace: true,
              })
            }
          >
            {[...new Set([...versions.keys(), chosen[side]])].map((version) => (
              <option key={version} value={version}>
                {labelOf(version)}
              </option>
            ))}
          </select>
        ))}
      </div>
      <Failure error={error} />
      {texts && (
        <>
          <Texts {...texts} />
          {texts.left === texts.right && <p className="muted">The two are the same.</p>}
          <Trial
            versions={SIDES.map((side) => ({
              label: labelOf(chosen[side]),
              skill: skill.id,
              draft: asRunDraft(skill.path, texts[side]),
            }))}
          />
        </>
      )}
    </Dialog>
  );
}

function Texts({ left, right }: { left: string; right: string }): ReactNode {
  const host = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!host.current) return;
    const view = createComparison(host.current, left, right);
    return () => view.destroy();
  }, [left, right]);
  return <div ref={host} className="source-editor comparison" />;
}
