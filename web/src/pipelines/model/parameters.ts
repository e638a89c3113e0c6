// A tool's parameters, read from their JSON Schema.

import type { JsonValue, ToolInfo } from "../../api/types.gen";
import { isRecord } from "./values";

export interface Parameter {
  name: string;
  description: string | undefined;
  required: boolean;
  isText: boolean;
}

/** The required ones come first. */
export function parametersOf(tool: ToolInfo | undefined): Parameter[] {
  const schema = tool?.parameters;
  if (!isRecord(schema) || !isRecord(schema.properties)) return [];
  const required = Array.isArray(schema.required) ? schema.required : [];
  const names = new Set([
    ...required.filter((name) => typeof name === "string"),
    ...Object.keys(schema.properties),
  ]);
  const properties = new Map(Object.entries(schema.properties));
  return [...names].map((name) => {
    const property = properties.get(name);
    const { description, type } = isRecord(property) ? property : {};
    return {
      name,
      description: typeof description === "string" ? description : undefined,
      required: required.includes(name),
      isText: [type].flat().includes("string"),
    };
  });
}

/** The arguments of a new tool stage: its input goes into the last text that the tool requires. */
export function firstArguments(tool: ToolInfo | undefined): JsonValue | undefined {
  const main = parametersOf(tool).findLast(({ required, isText }) => required && isText);
  return main && { [main.name]: "{{input}}" };
}
