import { expect, test } from "vitest";
import { asOnTerminal } from "./terminal";

test("output loses its colours and a progress bar's earlier states, and keeps lines that end in CRLF", () => {
  expect(asOnTerminal("\x1b[1;32mok\x1b[0m\r\n\n10%\r55%\r100%\r\n")).toBe("ok\n\n100%");
});
