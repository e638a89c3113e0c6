import { type Node, useViewportStore } from "@xyflow/react";
import { useMemo, useRef } from "react";
import { useShallow } from "zustand/react/shallow";
import type { SkillInfo, ToolInfo } from "../api/types.gen";
import { groupsOf, usableTools } from "../skills/describe";
import { useLive, useSkill } from "../state/store";
import { useBoard } from "./board";
import { type Box, overlaps } from "./geometry";
import { useHighlights } from "./highlights";
import { BRAIN_KEY, nameIn, skillKey, toolKey } from "./keys";
import {
  type Detail,
  detailAt,
  keepUnchanged,
  middleRowBoxes,
  type SceneInput,
  sceneOf,
  type WireEdge,
} from "./scene";

/** The view grows outwards to multiples of this, so that panning seldom changes what is drawn. */
const VIEW_STEP = { cards: 200, names: 200, clusters: 4000 };
const MAX_REACH_WIRES = 40;

type Scene = { nodes: Node[]; edges: WireEdge[]; detail: Detail; middleRow: ReadonlyMap<string, Box> };

function useView(): Box & { detail: Detail } {
  const cards = useBoard((board) => board.cards.size);
  return useViewportStore(
    useShallow(({ transform: [left, top, zoom], width, height }) => {
      const detail = detailAt(zoom, cards);
      const step = VIEW_STEP[detail];
      const span = (start: number, size: number): [number, number] => [
        Math.floor(-start / zoom / step) * step,
        (Math.ceil(size / zoom / step) + 1) * step,
      ];
      const [x, across] = span(left, width);
      const [y, down] = span(top, height);
      return { x, y, width: across, height: down, detail };
    }),
  );
}

function reachWires(skills: readonly SkillInfo[], tools: readonly ToolInfo[]): SceneInput["wires"] {
  return skills.flatMap((skill) =>
    groupsOf(usableTools(skill, tools)).map((group) => ({
      source: skillKey(skill.id),
      target: toolKey(group),
      look: "reach" as const,
    })),
  );
}

export function useScene(selection: string | null, dragged: SceneInput["dragged"]): Scene {
  const { layout, places } = useBoard(useShallow(({ layout, places }) => ({ layout, places })));
  const tools = useLive((state) => state.tools);
  const channels = useLive(useShallow((state) => state.channels.map(({ id }) => id)));
  const links = useHighlights((highlights) => highlights.trace.links);
  const likely = useHighlights((highlights) => highlights.likely);
  const selectedSkill = useSkill(selection?.startsWith(skillKey("")) ? nameIn(selection) : null);
  const view = useView();
  const last = useRef<Pick<Scene, "nodes" | "edges">>({ nodes: [], edges: [] });

  return useMemo(() => {
    const { detail } = view;
    const toolGroups = groupsOf(tools);
    const selectedTools = tools.filter(({ group }) => toolKey(group) === selection);
    const seen = (skill: SkillInfo): boolean => {
      const place = places.get(skillKey(skill.id));
      return place !== undefined && overlaps(place, view);
    };
    const users =
      selectedTools.length > 0 && detail === "cards"
        ? [...useLive.getState().skills.values()].filter(seen)
        : [];
    const wires: SceneInput["wires"] = [
      ...reachWires(users, selectedTools).slice(0, MAX_REACH_WIRES),
      ...reachWires(selectedSkill ? [selectedSkill] : [], tools),
      ...likely
        .slice(0, 1)
        .map((id) => ({ source: BRAIN_KEY, target: skillKey(id), look: "likely" as const })),
      ...[...links.values()].map(({ light, ...link }) => ({ ...link, look: light })),
    ];
    const { nodes, edges } = sceneOf({ layout, places, toolGroups, channels, view, detail, wires, dragged });
    last.current = {
      nodes: keepUnchanged(
        last.current.nodes,
        nodes,
        (a, b) =>
          a.type === b.type &&
          a.width === b.width &&
          a.position.x === b.position.x &&
          a.position.y === b.position.y,
      ),
      edges: keepUnchanged(
        last.current.edges,
        edges,
        ({ data: a }, { data: b }) => a?.path === b?.path && a?.look === b?.look && a?.label === b?.label,
      ),
    };
    return { ...last.current, detail, middleRow: middleRowBoxes({ toolGroups, channels }) };
  }, [layout, places, tools, channels, links, likely, selection, selectedSkill, view, dragged]);
}
