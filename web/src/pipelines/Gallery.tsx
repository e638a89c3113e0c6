// All pipelines, and the way to a new one.

import { Plus, Workflow } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useMemo, useState } from "react";
import { Link, useLocation, useSearchParams } from "wouter";
import { path } from "../api/client";
import type { PipelineFile } from "../api/types.gen";
import { isActive, type RunView } from "../state/run";
import { useLive, usePipeline, useRun } from "../state/store";
import { Button } from "../ui/Button";
import { Badge, Empty } from "../ui/basics";
import { count } from "../ui/format";
import { KINDS } from "../ui/kinds";
import { StatusBadge } from "../ui/status";
import { EMPTY, openDraft } from "./model/draft";
import { chainOf } from "./model/edit";
import { boundsOf, HEAD_HEIGHT } from "./model/geometry";
import { skillsOf } from "./model/progress";
import { sceneOf } from "./model/scene";
import { freeName, idFor, kindOf } from "./model/stage";
import { NameDialog } from "./NameDialog";
import { createEditor, pipelineIds } from "./session";
import { replaceMessage, storedDraft } from "./storage";

export function Gallery(): ReactNode {
  const pipelines = useLive((state) => state.pipelines);
  const [, navigate] = useLocation();
  const [parameters] = useSearchParams();
  const [creating, setCreating] = useState(false);
  const [query, setQuery] = useState("");
  const from = parameters.get("from");
  const ids = pipelineIds();
  const shown = ids.filter((id) => {
    const { name, description } = pipelines.get(id)?.file ?? EMPTY;
    return [id, name, description].join(" ").toLowerCase().includes(query.trim().toLowerCase());
  });
  function create(id: string, name: string): void {
    createEditor(id, openDraft(null, { name, stages: [] }));
    navigate(path`/pipelines/${id}`);
  }

  return (
    <div className="gallery">
      <header className="row">
        <div className="grow">
          <h1>Pipelines</h1>
          <p className="muted">Skills in an order that you fix. Each stage gets only its own tools.</p>
        </div>
        <input
          className="input"
          type="search"
          aria-label="Search pipelines"
          placeholder="Search"
          value={query}
          onChange={(event) => setQuery(event.target.value)}
        />
        <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
          New pipeline
        </Button>
      </header>
      <ul>
        {shown.map((id) => (
          <Card key={id} id={id} />
        ))}
      </ul>
      {shown.length === 0 && (
        <Empty icon={Workflow} title={ids.length > 0 ? "No pipeline matches" : "No pipelines yet"} />
      )}
      {creating && (
        <NameDialog title="New pipeline" action="Create" onName={create} onClose={() => setCreating(false)} />
      )}
      {from && <FromChat run={from} taken={ids} />}
    </div>
  );
}

function Card({ id }: { id: string }): ReactNode {
  const info = usePipeline(id);
  const draft = storedDraft(id);
  const active = useLive(
    ({ runs }) => [...runs.values()].find((run) => run.pipeline === id && isActive(run))?.status,
  );
  const file = draft?.history.present ?? info?.file ?? EMPTY;
  const problems = info?.diagnostics ?? [];
  return (
    <li>
      <Link href={path`/pipelines/${id}`} className="gallery-card card">
        <Thumbnail file={file} />
        <h2 className="truncate">{file.name ?? id}</h2>
        <p className="muted">{file.description}</p>
        <div className="wrap">
          <Badge>{count(file.stages.length, "stage")}</Badge>
          {file.trigger && <Badge tone="channel">{file.trigger}</Badge>}
          {draft && <Badge tone="warn">Unsaved</Badge>}
          {info?.stale && <Badge tone="danger">File broken</Badge>}
          {!info?.stale && problems.length > 0 && (
            <Badge tone="warn" title={problems[0]?.message}>
              {count(problems.length, "problem")}
            </Badge>
          )}
          {active && <StatusBadge status={active} />}
        </div>
      </Link>
    </li>
  );
}

function Thumbnail({ file }: { file: PipelineFile }): ReactNode {
  const { nodes, wires, boxes } = useMemo(() => sceneOf(file), [file]);
  const { x, y, width, height } = boundsOf(boxes.values());
  const curves = [...wires.values()].map(({ from, to }) => {
    const a = boxes.get(from);
    const b = boxes.get(to);
    if (!a || !b) return "";
    const x1 = a.x + a.width;
    const y1 = a.y + HEAD_HEIGHT / 2;
    const y2 = b.y + HEAD_HEIGHT / 2;
    return `M${x1} ${y1}C${(x1 + b.x) / 2} ${y1} ${(x1 + b.x) / 2} ${y2} ${b.x} ${y2}`;
  });
  return (
    <svg className="thumbnail" viewBox={`${x} ${y - 16} ${width} ${height + 16}`} aria-hidden>
      <path d={curves.join("")} />
      {[...nodes.values()].map(({ id, box, stage }) => (
        <rect
          key={id}
          x={box.x}
          y={box.y - 16}
          width={box.width}
          height={HEAD_HEIGHT + 32}
          rx={20}
          data-tone={KINDS[stage ? kindOf(stage) : "channel"].tone}
        />
      ))}
    </svg>
  );
}

/** Opens a draft whose stages are the skills of a chat run. */
function FromChat({ run: id, taken }: { run: string; taken: string[] }): null {
  const [, navigate] = useLocation();
  const run = useRun(id);
  const open = useEffectEvent((chat: RunView) => {
    const skills = skillsOf(chat);
    const name = freeName(idFor(skills.join("-")), new Set(taken));
    createEditor(name, openDraft(null, chainOf(skills)));
    replaceMessage(name, chat.message, chat.attachments);
    navigate(path`/pipelines/${name}`, { replace: true });
  });
  useEffect(() => {
    if (run) open(run);
  }, [run]);
  return null;
}
