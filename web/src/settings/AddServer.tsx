import { type ReactNode, useState } from "react";
import { Button } from "../ui/Button";
import { Failure, Field } from "../ui/basics";
import { submitting, useTask } from "../ui/requests";
import { changeConfig, withServers } from "./config";

export function AddServer(): ReactNode {
  const [pasted, setPasted] = useState("");
  const task = useTask();
  async function add(): Promise<void> {
    await changeConfig((config) => withServers(config, pasted));
    setPasted("");
  }
  return (
    <form className="stack" onSubmit={submitting(() => task.run(add))}>
      <Field
        label="Add an MCP server"
        hint="Paste its JSON. It is saved in config.yaml, and its command starts at once, outside the sandbox."
      >
        <textarea
          className="input mono"
          required
          rows={3}
          placeholder='{"mcpServers": {"NAME": {"command": "…"}}}'
          value={pasted}
          onChange={(event) => setPasted(event.target.value)}
        />
      </Field>
      <Failure error={task.error} />
      <div className="actions">
        <Button type="submit" disabled={task.busy}>
          Add
        </Button>
      </div>
    </form>
  );
}
