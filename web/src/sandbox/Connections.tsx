import "./sandbox.css";
import { Globe, GlobeLock } from "lucide-react";
import type { ReactNode } from "react";
import { Sentence } from "../ui/Diagnostics";
import { count, showInvisible } from "../ui/format";
import { type Connection, withConnection } from "./hosts";

/** Each host once, with how often it was reached, and why not where it was not. */
export default function Connections({ all }: { all: readonly Connection[] }): ReactNode {
  const byHost = new Map<string, readonly Connection[]>();
  for (const one of all) byHost.set(one.host, withConnection(byHost.get(one.host) ?? [], one));
  return (
    <ul className="hosts small" aria-label="Hosts">
      {[...byHost].map(([host, connections]) => (
        <Host key={host} host={host} connections={connections} />
      ))}
    </ul>
  );
}

function Host({ host, connections }: { host: string; connections: readonly Connection[] }): ReactNode {
  const reached = connections.filter(({ problem }) => problem === null);
  const failed = connections.filter(({ problem }) => problem !== null);
  const times = reached.reduce((sum, { times }) => sum + times, 0);
  const ports = `${reached.length > 1 ? "ports" : "port"} ${reached.map(({ port }) => port).join(", ")}`;
  return (
    <li>
      {times > 0 ? <Globe className="muted" /> : <GlobeLock className="toned" data-tone="danger" />}
      <div className="grow">
        <code>{showInvisible(host)}</code>{" "}
        {times > 0 && <span className="muted">{`${count(times, "connection")}, ${ports}`}</span>}
        {failed.map(({ port, problem, times }) => (
          <p key={`${port} ${problem}`} className="toned" data-tone="danger">
            <Sentence
              text={`${port === null ? "Not" : `Port ${port} not`} reached${times > 1 ? `, ${times} times` : ""}: ${problem}.`}
            />
          </p>
        ))}
      </div>
    </li>
  );
}
