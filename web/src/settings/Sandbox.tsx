import { type ReactNode, useRef } from "react";
import ProcessList from "../sandbox/ProcessList";
import { useProcesses } from "../sandbox/processes";
import { Failure } from "../ui/basics";
import { Section } from "../ui/Panel";

export function Sandbox(): ReactNode {
  return <Commands />;
}

function Commands(): ReactNode {
  const { all, error } = useProcesses();
  const note = useRef<HTMLParagraphElement>(null);
  return (
    <Section title="Running commands">
      <p ref={note} tabIndex={-1} className="muted">
        {all.length === 0 && !error
          ? "No command is running."
          : "These are of all conversations. Stop also ends what a command has started."}
      </p>
      <Failure error={error} />
      {all.length > 0 && (
        <ProcessList label="Running commands" processes={all} onStop={() => note.current?.focus()} />
      )}
    </Section>
  );
}
