import "./sandbox.css";
import { ExternalLink, Square, SquareTerminal } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { api, hasStatus, path } from "../api/client";
import type { ProcessInfo } from "../api/types.gen";
import { Button } from "../ui/Button";
import { Failure } from "../ui/basics";
import { Fold } from "../ui/Fold";
import { ago, showInvisible } from "../ui/format";
import { useTask } from "../ui/requests";
import { StatusIcon } from "../ui/status";
import Output from "./Output";

type Props = {
  label: string;
  processes: readonly ProcessInfo[];
  /** The Stop button goes with its process, so the focus needs a new place. */
  onStop: () => void;
};

export default function ProcessList({ label, processes, onStop }: Props): ReactNode {
  return (
    <ul className="processes" aria-label={label}>
      {processes.map((process) => (
        <Process key={process.id} process={process} onStop={onStop} />
      ))}
    </ul>
  );
}

function Process({ process, onStop }: { process: ProcessInfo; onStop: () => void }): ReactNode {
  const { id, state, output, addresses, skill, background } = process;
  const command = showInvisible(process.command);
  const task = useTask();

  async function stop(): Promise<void> {
    await api.stopProcess(id).catch((error: unknown) => {
      // It has just ended by itself.
      if (!hasStatus(error, 404)) throw error;
    });
    onStop();
  }

  const summary = (
    <>
      {state === "paused" ? (
        <StatusIcon status="paused" />
      ) : (
        <SquareTerminal className="toned" data-tone="tool" />
      )}
      <code className="grow truncate">{command}</code>
    </>
  );
  return (
    <li className="small">
      <Fold summary={summary}>
        {output ? <Output text={output} /> : <p className="muted">It has printed nothing.</p>}
      </Fold>
      <div className="process-foot">
        <div className="wrap grow">
          {addresses.map((address) => (
            <a
              key={address}
              className="row"
              href={`http://${address}/`}
              target="_blank"
              rel="noreferrer"
              title="Opens in a browser on the machine that runs Skillwire"
            >
              {address}
              <ExternalLink />
            </a>
          ))}
          <Link href={path`/runs/${process.run}`} className="muted" title="Show the run that started it">
            {`${skill ?? (background ? "Background" : "Command")}, started ${ago(process.started_at)}`}
          </Link>
        </div>
        <Button compact icon={Square} aria-disabled={task.busy} onClick={() => task.run(stop)}>
          Stop
        </Button>
      </div>
      <Failure error={task.error} />
    </li>
  );
}
