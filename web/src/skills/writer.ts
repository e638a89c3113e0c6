// The skill that writes skills. It runs unsaved and has no tools, so all that it can give is text.

import type { Draft, ToolInfo } from "../api/types.gen";

export function writerFor(tools: readonly ToolInfo[]): Draft {
  const offered = tools
    .filter(({ unavailable, group }) => unavailable === null && group !== "agent")
    .map(({ name, description }) => `- ${name}: ${description.split(/\.\s|\n/, 1)[0]}`);
  const personality = `You write skill files. The user describes a skill. Answer with its YAML file and nothing else, in this form:

name: short-name-with-hyphens
description: "One sentence that says what it does and when to use it."
trigger: "/one-word *"
personality: |
  Instructions to the model that runs the skill: who it is, and how it works.
tools: []
rules:
  - "A constraint on its answers"
examples:
  - "A request that should reach it"

Write in the user's language. Under tools, list only those of these that the skill cannot do without:
${offered.join("\n")}`;
  // JSON is YAML too, and needs no thought about quoting.
  const skill = { name: "skill-writer", description: "Writes a skill's file.", personality, tools: [] };
  return { file: "skill-writer.yaml", content: JSON.stringify(skill) };
}

/**
 * The skill in a reply, if there is one. Models often put it in a code fence, with a remark before or after it.
 * Only YAML counts, which gets no tool that it does not list. Any other text would load as Markdown, with all of them.
 */
export function fileIn(reply: string): string | undefined {
  const fenced = /^(`{3,})\w*[ \t]*\r?\n([\s\S]*?)^\1[ \t]*\r?$/m.exec(reply)?.[2];
  const file = `${(fenced ?? reply).trim()}\n`;
  // A model may fence YAML off with `---` lines, which would make frontmatter of it.
  const yaml = /^---\s*\n([\s\S]*\n)---\n$/.exec(file)?.[1] ?? file;
  const isSkill = /^name:/m.test(yaml) && /^personality:/m.test(yaml) && !/^---\s*\n[\s\S]*\n---/.test(yaml);
  return isSkill ? yaml : undefined;
}
