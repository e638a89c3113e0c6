// All pipelines, and the way to a new one.

import { Plus, Workflow } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { Link, useLocation, useSearchParams } from "wouter";
import type { PipelineFile } from "../api/types.gen";
import { isActive } from "../state/run";
import { useLive, usePipeline, useRun } from "../state/store";
import { Button } from "../ui/Button";
import { Badge, Empty, Field } from "../ui/basics";
import { Dialog } from "../ui/Dialog";
import { count } from "../ui/format";
import { KINDS } from "../ui/kinds";
import { StatusBadge } from "../ui/status";
import { EMPTY } from "./model/draft";
import { chainOf } from "./model/edit";
import { boundsOf, HEAD_HEIGHT } from "./model/geometry";
import { skillsOf } from "./model/progress";
import { sceneOf } from "./model/scene";
import { kindOf } from "./model/stage";
import { createEditor } from "./session";
import { storedDraft, storedDraftIds } from "./storage";

export function Gallery(): ReactNode {
  const pipelines = useLive((state) => state.pipelines);
  const [parameters, setParameters] = useSearchParams();
  const [creating, setCreating] = useState(false);
  const [query, setQuery] = useState("");
  const from = parameters.get("from") ?? undefined;
  const ids = [...new Set([...pipelines.keys(), ...storedDraftIds()])].sort();
  const shown = ids.filter((id) => {
    const { name, description } = pipelines.get(id)?.file ?? EMPTY;
    return [id, name, description].join(" ").toLowerCase().includes(query.trim().toLowerCase());
  });
  function close(): void {
    setCreating(false);
    setParameters({}, { replace: true });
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
      {(creating || from) && <NewPipeline taken={ids} from={from} onClose={close} />}
    </div>
  );
}

function Card({ id }: { id: string }): ReactNode {
  const info = usePipeline(id);
  const draft = useMemo(() => storedDraft(id), [id]);
  const active = useLive(
    ({ runs }) => [...runs.values()].find((run) => run.pipeline === id && isActive(run))?.status,
  );
  const file = draft?.history.present ?? info?.file ?? EMPTY;
  const problems = info?.diagnostics ?? [];
  return (
    <li>
      <Link href={`/pipelines/${encodeURIComponent(id)}`} className="gallery-card card">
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
  const path = [...wires.values()].map(({ from, to }) => {
    const [a, b] = [boxes.get(from), boxes.get(to)];
    if (!a || !b) return "";
    const [x1, y1, y2] = [a.x + a.width, a.y + HEAD_HEIGHT / 2, b.y + HEAD_HEIGHT / 2];
    return `M${x1} ${y1}C${(x1 + b.x) / 2} ${y1} ${(x1 + b.x) / 2} ${y2} ${b.x} ${y2}`;
  });
  return (
    <svg className="thumbnail" viewBox={`${x} ${y - 16} ${width} ${height + 16}`} aria-hidden>
      <path d={path.join("")} />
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

/** `from` is a chat run whose skills become the stages. */
function NewPipeline({
  taken,
  from,
  onClose,
}: {
  taken: string[];
  from: string | undefined;
  onClose: () => void;
}): ReactNode {
  const [, navigate] = useLocation();
  const run = useRun(from);
  const skills = run ? skillsOf(run) : [];
  const [typed, setTyped] = useState<string>();
  const name = (typed ?? skills.join("-")).trim();
  const id = name
    .toLowerCase()
    .replace(/[^\p{L}\p{N}_]+/gu, "-")
    .slice(0, 64)
    .replace(/^-|-$/g, "");
  const problem = taken.includes(id) ? `There is a pipeline called ${id} already.` : null;
  return (
    <Dialog title="New pipeline" onClose={onClose}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          createEditor(id, { name, ...chainOf(skills) }).set({ message: run?.message ?? "" });
          navigate(`/pipelines/${encodeURIComponent(id)}`, { replace: from !== undefined });
        }}
      >
        {skills.length > 0 && <p className="muted">It starts with the chat's chain: {skills.join(" → ")}.</p>}
        <Field
          label="Name"
          hint={
            problem ??
            (id ? `It is saved as pipelines/${id}.yaml.` : "The name also gives the file its name.")
          }
        >
          <input
            className="input"
            placeholder="Ship a feature"
            value={typed ?? name}
            aria-invalid={problem !== null}
            onChange={(event) => setTyped(event.target.value)}
          />
        </Field>
        <div className="actions">
          <Button type="submit" variant="primary" disabled={id === "" || problem !== null}>
            Create
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
