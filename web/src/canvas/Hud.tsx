// What lies over the canvas: the zoom controls, and a way to whatever is running, broken or just changed.

import { Brain, CircleAlert, LayoutGrid, Maximize, Minus, Plus, Sparkles } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { useShallow } from "zustand/react/shallow";
import { useEvents, useLive } from "../state/store";
import { Button, IconButton } from "../ui/Button";
import { Empty } from "../ui/basics";
import { StatusIcon } from "../ui/status";
import { tidyBoard, useBoard } from "./board";
import { type Camera, wholeBoard } from "./camera";
import { CORE } from "./geometry";
import { useHighlights } from "./highlights";
import { skillKey } from "./keys";

const LATEST_CHANGE_MS = 5000;
const MAX_CHIPS = 3;

export function Hud({ camera }: { camera: Camera }): ReactNode {
  const large = useBoard((board) => board.layout.clusters.length > 1);
  const empty = useBoard((board) => board.cards.size === 0);
  const folder = useLive((state) => state.status?.skills_dir);
  const reveal = (key: string | undefined): void => {
    const place = key === undefined ? undefined : useBoard.getState().places.get(key);
    if (place) camera.reveal(place);
  };
  return (
    <>
      {empty && (
        <div className="canvas-empty">
          <Empty icon={Sparkles} title="No skills yet">
            <p>
              Choose New skill, or save a skill file in <code className="verbatim">{folder}</code>. It appears
              here at once.
            </p>
          </Empty>
        </div>
      )}
      {/* A small board is in view as a whole. */}
      {large && (
        <div className="hud-chips wrap">
          <Running reveal={reveal} />
          <Broken reveal={reveal} />
          <LatestChange reveal={reveal} />
        </div>
      )}
      <div className="card hud-zoom">
        <IconButton icon={Plus} label="Zoom in" data-repeatable onClick={() => camera.zoom(1.4)} />
        <IconButton icon={Minus} label="Zoom out" data-repeatable onClick={() => camera.zoom(1 / 1.4)} />
        <IconButton icon={Maximize} label="Show everything" onClick={() => camera.frame(wholeBoard())} />
        {large && <IconButton icon={Brain} label="Go to the brain" onClick={() => camera.frame(CORE)} />}
        <IconButton
          icon={LayoutGrid}
          label="Tidy up"
          onClick={() => {
            tidyBoard();
            camera.frame(wholeBoard());
          }}
        />
      </div>
    </>
  );
}

type ChipProps = { reveal: (key: string | undefined) => void };

function Running({ reveal }: ChipProps): ReactNode {
  const marks = useHighlights((highlights) => highlights.trace.marks);
  const { cards } = useBoard.getState();
  const busy = [...marks].flatMap(([key, { light }]) => {
    const name = cards.get(key)?.skill?.name;
    return name !== undefined && (light === "running" || light === "waiting") ? [{ key, light, name }] : [];
  });
  return busy.slice(0, MAX_CHIPS).map(({ key, light, name }) => (
    <Button key={key} compact onClick={() => reveal(key)}>
      <StatusIcon status={light} />
      <span className="truncate">{name}</span>
    </Button>
  ));
}

function Broken({ reveal }: ChipProps): ReactNode {
  const keys = useBoard(
    useShallow(({ cards }) => [...cards.values()].filter((card) => card.error).map(({ key }) => key)),
  );
  const [visited, setVisited] = useState(0);
  if (keys.length === 0) return null;
  function visitNext(): void {
    reveal(keys[visited % keys.length]);
    setVisited(visited + 1);
  }
  return (
    <Button
      compact
      variant="danger"
      icon={CircleAlert}
      title="Show the next one"
      data-repeatable
      onClick={visitNext}
    >
      {keys.length} broken
    </Button>
  );
}

function LatestChange({ reveal }: ChipProps): ReactNode {
  const [latest, setLatest] = useState<{ key: string; text: string }>();
  useEvents((event) => {
    if (event.type !== "skill.added" && event.type !== "skill.modified") return;
    setLatest({
      key: skillKey(event.id),
      text: `${event.type === "skill.added" ? "Added" : "Reloaded"} ${event.skill.name}`,
    });
  });
  useEffect(() => {
    if (!latest) return;
    const timer = setTimeout(() => setLatest(undefined), LATEST_CHANGE_MS);
    return () => clearTimeout(timer);
  }, [latest]);
  if (!latest) return null;
  return (
    <Button compact icon={Sparkles} onClick={() => reveal(latest.key)}>
      <span className="truncate">{latest.text}</span>
    </Button>
  );
}
