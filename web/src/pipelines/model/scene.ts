// What the board draws for a file. Whatever an edit leaves alone keeps its identity, so that it is not drawn again.

import type { PipelineFile, Stage } from "../../api/types.gen";
import { type Box, type Detour, detourOf, wayOffset } from "./geometry";
import { isChannel, looseStages, type Wire, wiresOf } from "./graph";
import { boxesOf } from "./layout";
import { keepUnchanged } from "./values";

export type SceneNode = {
  id: string;
  box: Box;
  /** Absent for the two channel nodes. */
  stage?: Stage;
  /** It is wired to no other stage, so it can be dropped on a wire. */
  loose: boolean;
  /** A wire leaves it through `error`. */
  catches: boolean;
};

export type SceneWire = Wire & {
  /** Drawn faintly: it is an implied wire between Input or Output and a stage that is wired to no other. */
  faint: boolean;
  detour?: Detour;
};

export interface Scene {
  nodes: ReadonlyMap<string, SceneNode>;
  wires: ReadonlyMap<string, SceneWire>;
  boxes: ReadonlyMap<string, Box>;
}

export function sceneOf(file: PipelineFile, before?: Scene): Scene {
  const boxes = boxesOf(file);
  const stages = new Map(file.stages.map((stage) => [stage.id, stage]));
  const all = wiresOf(file);
  const loose = looseStages(all);
  const catching = new Set(all.filter(({ way }) => way === "error").map(({ from }) => from));
  const nodes = [...boxes].map(([id, box]) => ({
    id,
    box,
    stage: stages.get(id),
    loose: loose.has(id),
    catches: catching.has(id),
  }));
  const wires = all.flatMap((wire) => {
    const source = boxes.get(wire.from);
    const target = boxes.get(wire.to);
    if (!source || !target) return [];
    const detour = detourOf(
      [source.x + source.width, source.y + wayOffset(stages.get(wire.from), wire.way)],
      [target.x, target.y + wayOffset(undefined, null)],
      boxes.values(),
    );
    return {
      ...wire,
      detour,
      faint: stages.size > 1 && loose.has(isChannel(wire.from) ? wire.to : wire.from),
    };
  });
  return {
    boxes,
    nodes: keepUnchanged(
      before?.nodes,
      nodes.map((node) => [node.id, node]),
    ),
    wires: keepUnchanged(
      before?.wires,
      wires.map((wire) => [wire.id, wire]),
    ),
  };
}
