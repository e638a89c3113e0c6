// Has the model write a skill from a description. The text goes to the editor, and nothing is saved.

import { Square, WandSparkles } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent } from "react";
import { api } from "../api/client";
import { useDraft } from "../state/drafts";
import { isActive } from "../state/run";
import { useLive, useRun } from "../state/store";
import { Button } from "../ui/Button";
import { Failure } from "../ui/basics";
import { Code } from "../ui/Code";
import { submitting, useTask } from "../ui/requests";
import { fileIn, writerFor } from "./writer";

export const DESCRIPTION_KEY = "new-skill-description";
export const WRITER_RUN_KEY = "new-skill-run";

export function FromDescription({ onWritten }: { onWritten: (text: string) => void }): ReactNode {
  const [description = "", setDescription] = useDraft<string>(DESCRIPTION_KEY);
  // The model goes on writing through a reload, or while the dialog is closed.
  const [id, setId] = useDraft<string>(WRITER_RUN_KEY);
  const starter = useLive((state) => state.status?.starter);
  const run = useRun(id);
  const task = useTask();
  const writing = run !== undefined && isActive(run);
  const output = typeof run?.output === "string" ? run.output : undefined;
  const file = output === undefined ? undefined : fileIn(output);

  const written = useEffectEvent((text: string) => {
    setId(undefined);
    onWritten(text);
  });
  useEffect(() => {
    if (file !== undefined) written(file);
  }, [file]);

  async function toggle(): Promise<unknown> {
    if (writing) return api.cancelRun(run.id);
    const draft = writerFor(useLive.getState().tools);
    return setId((await api.startRun({ message: `Write a skill: ${description}`, draft })).id);
  }

  return (
    <>
      <form className="row" onSubmit={submitting(() => task.run(toggle))}>
        <input
          className="input"
          required
          aria-label="What the skill should do"
          placeholder="Such as: turn a bug report into steps that reproduce it"
          value={description}
          onChange={(event) => setDescription(event.target.value || undefined)}
        />
        <Button type="submit" variant="primary" icon={writing ? Square : WandSparkles}>
          {writing ? "Stop" : "Write it"}
        </Button>
      </form>
      {starter && <p className="small muted">The starter model is too small to write a good skill.</p>}
      {writing && <Code text={[...run.steps.values()].at(-1)?.text || "Writing…"} />}
      {output !== undefined && file === undefined && (
        <>
          <Failure error="The model did not write a skill. Try other words, or start from a template. It said:" />
          <Code text={output} />
        </>
      )}
      <Failure error={task.error ?? run?.error} />
    </>
  );
}
