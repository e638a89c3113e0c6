import "./sandbox.css";
import type { ReactNode } from "react";
import { asOnTerminal } from "./terminal";

/** The end of what a running command has printed. It follows new lines until a person scrolls up. */
export default function Output({ text }: { text: string }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section className="code live-output" aria-live="off" aria-label="Latest output" tabIndex={0}>
      <code className="verbatim">{asOnTerminal(text)}</code>
    </section>
  );
}
