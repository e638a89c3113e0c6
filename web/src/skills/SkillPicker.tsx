import { Sparkles } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import type { SkillInfo } from "../api/types.gen";
import { commandFor } from "../chat/commands";
import { useLive } from "../state/store";
import type { Choice } from "../ui/choices";
import { Picker } from "../ui/Picker";

export function skillChoice(skill: SkillInfo): Choice & { skill: SkillInfo } {
  const { id, name, description, status, tags } = skill;
  const hint =
    status === "disabled" || status === "unavailable" ? status : commandFor(skill, useLive.getState());
  return {
    id,
    skill,
    hint,
    label: name,
    detail: description,
    icon: Sparkles,
    keywords: [id, ...tags].join(" "),
  };
}

export function SkillPicker({
  onPick,
  initial,
}: {
  onPick: (skill: SkillInfo) => void;
  initial?: string;
}): ReactNode {
  const skills = useLive((state) => state.skills);
  const items = useMemo(() => [...skills.values()].map(skillChoice), [skills]);
  return (
    <Picker label="Search skills" items={items} initial={initial} onPick={({ skill }) => onPick(skill)} />
  );
}
