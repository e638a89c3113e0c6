import { expect, test } from "vitest";
import { fileIn } from "./writer";

const FILE = "name: a\npersonality: |\n  Answer like this:\n  ```sh\n  ls\n  ```\n";

test.each([FILE, `\n${FILE}\n\n`, `Here it is:\n\n\`\`\`yaml\n${FILE}\`\`\`\n\nEnjoy.`])(
  "the file is found in %j",
  (reply) => {
    expect(fileIn(reply)).toBe(FILE);
  },
);
