// biome-ignore lint/suspicious/noControlCharactersInRegex: these sequences begin with the escape character
const CONTROL_SEQUENCE = /\x1b\[[0-?]*[ -/]*[@-~]/g;

/** Output without its colour codes, and with only the last state of a line that a progress bar redraws. */
export function asOnTerminal(output: string): string {
  const lines = output.replace(CONTROL_SEQUENCE, "").split("\n");
  return lines
    .map((line) => line.split("\r").findLast((part) => part !== "") ?? "")
    .join("\n")
    .trimEnd();
}
