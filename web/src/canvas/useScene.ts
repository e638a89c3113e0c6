import { type Node, useViewportStore } from "@xyflow/react";
import { useMemo, useRef } from "react";
import { useShallow } from "zustand/react/shallow";
import type { SkillInfo, ToolInfo } from "../api/types.gen";
import { groupsOf, reachOf } from "../skills/describe";
import { useLive, useSkill } from "../state/store";
import { useBoard } from "./board";
import { type Box, overlaps } from "./geometry";
import { BRAIN_KEY, nameIn, skillKey, toolKey } from "./keys";
import { avenueOf, type Detail, detailAt, reuse, type Stage, sceneOf, type WireEdge } from "./scene";
import { useSignals } from "./signals";

/** The view grows outwards to multiples of this, so that panning seldom changes what is drawn. */
const VIEW_STEP = { cards: 200, names: 200, clusters: 4000 };
const MOST_REACH_WIRES = 40;

type Scene = { nodes: Node[]; edges: WireEdge[]; detail: Detail; avenue: ReadonlyMap<string, Box> };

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
      const [[x, across], [y, down]] = [span(left, width), span(top, height)];
      return { x, y, width: across, height: down, detail };
    }),
  );
}

function reachWires(skills: readonly SkillInfo[], tools: readonly ToolInfo[]): Stage["wires"] {
  return skills.flatMap((skill) =>
    groupsOf(reachOf(skill, tools)).map((group) => ({
      source: skillKey(skill.id),
      target: toolKey(group),
      look: "reach" as const,
    })),
  );
}

export function useScene(selection: string | null, dragged: Stage["dragged"]): Scene {
  const { layout, places } = useBoard(useShallow(({ layout, places }) => ({ layout, places })));
  const tools = useLive((state) => state.tools);
  const channels = useLive(useShallow((state) => state.channels.map(({ id }) => id)));
  const links = useSignals((signals) => signals.trace.links);
  const likely = useSignals((signals) => signals.likely);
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
    const wires: Stage["wires"] = [
      ...reachWires(users, selectedTools).slice(0, MOST_REACH_WIRES),
      ...reachWires(selectedSkill ? [selectedSkill] : [], tools),
      ...likely
        .slice(0, 1)
        .map((id) => ({ source: BRAIN_KEY, target: skillKey(id), look: "likely" as const })),
      ...[...links.values()].map(({ light, ...link }) => ({ ...link, look: light })),
    ];
    const { nodes, edges } = sceneOf({ layout, places, toolGroups, channels, view, detail, wires, dragged });
    last.current = {
      nodes: reuse(
        last.current.nodes,
        nodes,
        (a, b) =>
          a.type === b.type &&
          a.width === b.width &&
          a.position.x === b.position.x &&
          a.position.y === b.position.y,
      ),
      edges: reuse(
        last.current.edges,
        edges,
        ({ data: a }, { data: b }) => a?.path === b?.path && a?.look === b?.look && a?.label === b?.label,
      ),
    };
    return { ...last.current, detail, avenue: avenueOf({ toolGroups, channels }) };
  }, [layout, places, tools, channels, links, likely, selection, selectedSkill, view, dragged]);
}
