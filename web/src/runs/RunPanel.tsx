// One run: a timeline of its steps and calls, its exact prompts, and a scrubber that replays it on the canvas.

import "./runs.css";
import { ArrowLeft, Download, MessageSquare, Pause, Play, Square } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useState } from "react";
import { Link } from "wouter";
import { api, path } from "../api/client";
import type { RunExport } from "../api/types.gen";
import { ApprovalCard } from "../approvals/ApprovalCard";
import { replay } from "../canvas/highlights";
import { Notices } from "../chat/Notices";
import { openConversation, useSession } from "../chat/session";
import { Ending } from "../chat/Turn";
import { FileNames } from "../files/FileNames";
import { Files, RunFiles } from "../files/lists";
import Connections from "../sandbox/Connections";
import { useResource } from "../state/cache";
import { foldRun, isActive, messageLabel, type RunView } from "../state/run";
import { useRun } from "../state/store";
import { Button, IconButton } from "../ui/Button";
import { Failure } from "../ui/basics";
import { dateAndTime, duration, tokens } from "../ui/format";
import { Facts, Panel, Section } from "../ui/Panel";
import { Result } from "../ui/Result";
import { StatusBadge } from "../ui/status";
import { toastError } from "../ui/toasts";
import { Timeline } from "./Timeline";

const REPLAY_STEP_MS = 600;

export default function RunPanel({ id }: { id: string }): ReactNode {
  const run = useRun(id);
  const { value: record, error } = useResource("exportRun", id);
  const turns = useSession((session) => session.turns);
  const back = (
    <Link href="/runs" className="button ghost compact square" aria-label="All runs">
      <ArrowLeft />
    </Link>
  );
  const download = (
    <a
      href={path`/api/runs/${id}/export`}
      download={`run-${id}.json`}
      className="button ghost square"
      aria-label="Export"
      title="Export"
    >
      <Download />
    </a>
  );
  return (
    <Panel title={(run && messageLabel(run)) || "Run"} icon={back} actions={run && download}>
      <Failure error={error} />
      <FileNames runs={[...turns.slice(0, Math.max(turns.indexOf(id), 0)), id]}>
        {run && <Details run={run} record={record} />}
      </FileNames>
    </Panel>
  );
}

function Details({ run, record }: { run: RunView; record: RunExport | undefined }): ReactNode {
  const [position, setPosition] = useState<number>();
  const active = isActive(run);
  const moment = useMemo(
    () =>
      active || position === undefined ? run : (foldRun(record?.events.slice(0, position) ?? []) ?? run),
    [run, active, record, position],
  );
  const onCanvas = active ? undefined : moment;
  useEffect(() => {
    replay(onCanvas);
    return () => replay();
  }, [onCanvas]);

  const connections = [...moment.steps.values()].flatMap(({ calls }) =>
    calls.flatMap((it) => it.connections),
  );
  const facts = {
    Status: <StatusBadge status={run.status} />,
    Started: `${dateAndTime(run.startedAt)}, from ${run.channel}`,
    Took: run.endedAt !== null && duration(run.endedAt - run.startedAt),
    Spent: tokens(run.usage),
    Joined: run.joined && <Link href={path`/runs/${run.joined}`}>The turn that was going on</Link>,
    Pipeline: run.pipeline && <Link href={path`/pipelines/${run.pipeline}`}>{run.pipeline}</Link>,
    Routing: run.routing?.reason,
  };
  return (
    <>
      <div className="stack">
        <Facts facts={facts} />
        <div className="wrap">
          <Button compact icon={MessageSquare} onClick={() => openConversation(run.conversation)}>
            Open the conversation
          </Button>
          {active && (
            <Button compact icon={Square} onClick={() => api.cancelRun(run.id).catch(toastError)}>
              Stop
            </Button>
          )}
        </div>
        <Files label="Attachments" files={run.attachments} />
        <Notices steps={run.steps.values()} />
        {run.status !== "cancelled" && <Ending run={run} />}
        {run.approvals.map((approval) => (
          <ApprovalCard key={approval.id} approval={approval} />
        ))}
      </div>
      {record && !active && (
        <Scrubber events={record.events} position={position ?? record.events.length} onChange={setPosition} />
      )}
      {run.steps.size > 0 && (
        <Section title="Timeline">
          <Timeline run={moment} end={run.endedAt ?? Date.now()} prompts={record?.texts ?? {}} />
        </Section>
      )}
      {connections.length > 0 && (
        <Section title="Hosts">
          <Connections all={connections} />
        </Section>
      )}
      {moment.output && (
        <Section title="Output">
          <Result text={moment.output} />
        </Section>
      )}
      <RunFiles run={run} />
    </>
  );
}

/** `position` is how many events have happened. */
function Scrubber({
  events,
  position,
  onChange,
}: {
  events: RunExport["events"];
  position: number;
  onChange: (position: number) => void;
}): ReactNode {
  const [started, setStarted] = useState(false);
  const playing = started && position < events.length;
  useEffect(() => {
    if (!playing) {
      setStarted(false);
      return;
    }
    const timer = setTimeout(onChange, REPLAY_STEP_MS, position + 1);
    return () => clearTimeout(timer);
  }, [playing, position, onChange]);
  const elapsed = duration((events[position - 1]?.at ?? 0) - (events[0]?.at ?? 0));
  return (
    <div className="row scrubber">
      <IconButton
        icon={playing ? Pause : Play}
        label={playing ? "Pause" : "Replay on the canvas"}
        onClick={() => {
          if (position >= events.length) onChange(1);
          setStarted(!playing);
        }}
      />
      <input
        type="range"
        className="grow"
        aria-label="Moment of the run"
        aria-valuetext={`${events[position - 1]?.type}, after ${elapsed}`}
        min={1}
        max={events.length}
        value={position}
        onChange={(event) => onChange(event.target.valueAsNumber)}
      />
      <span className="small muted">{elapsed}</span>
    </div>
  );
}
