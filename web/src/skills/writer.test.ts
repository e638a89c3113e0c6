import { expect, test } from "vitest";
import { fileIn } from "./writer";

const FILE = "name: a\npersonality: |\n  Answer like this:\n  ```sh\n  ls\n  ```\n";

test.each([FILE, `\n${FILE}\n\n`, `Here it is:\n\n\`\`\`yaml\n${FILE}\`\`\`\n\nEnjoy.`, `---\n${FILE}---`])(
  "the file is found in %j",
  (reply) => {
    expect(fileIn(reply)).toBe(FILE);
  },
);

test.each([
  "Sorry, I cannot do this.",
  "",
  "Which name: a or b?",
  "```yaml\n# I cannot.\n```",
  "---\nname: a\ndescription: b\npersonality: c\n---\nHelp.\n",
])("there is no skill in %j", (reply) => {
  expect(fileIn(reply)).toBeUndefined();
});
