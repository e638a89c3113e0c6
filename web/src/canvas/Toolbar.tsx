// Search and filters, which dim the other skills and move the view to those that they find.

import { ListFilter, Plus, Search, X } from "lucide-react";
import { type ReactNode, useDeferredValue, useEffect, useEffectEvent, useMemo, useState } from "react";
import { Link } from "wouter";
import { describeGroup, groupsOf } from "../skills/describe";
import { useLive } from "../state/store";
import { IconButton } from "../ui/Button";
import { useBoard } from "./board";
import type { Camera } from "./camera";
import { type Filter, filterCards, NO_FILTER } from "./filter";
import { type Box, boundingBox } from "./geometry";
import { useHighlights } from "./highlights";

const SETTLE_MS = 250;
const MAX_OPTIONS = 200;

export function Toolbar({ camera }: { camera: Camera }): ReactNode {
  const [filter, setFilter] = useState(NO_FILTER);
  const [expanded, setExpanded] = useState(false);
  const [visited, setVisited] = useState(0);
  const cards = useBoard((board) => board.cards);
  const tools = useLive((state) => state.tools);
  const applied = useDeferredValue(filter);
  const matches = useMemo(() => filterCards(cards.values(), applied, tools), [cards, applied, tools]);
  const found = (): Box[] => [...(matches ?? [])].flatMap((key) => useBoard.getState().places.get(key) ?? []);

  useEffect(() => {
    useHighlights.setState({ matches });
  }, [matches]);

  const showFound = useEffectEvent(() => found().length > 0 && camera.frame(boundingBox(found())));
  useEffect(() => {
    if (applied === NO_FILTER) return;
    const timer = setTimeout(showFound, SETTLE_MS);
    return () => clearTimeout(timer);
  }, [applied]);

  function visitNext(): void {
    const boxes = found();
    const box = boxes[visited % boxes.length];
    if (box) camera.reveal(box);
    setVisited(visited + 1);
  }

  return (
    <div className="toolbar">
      <search className="card toolbar-search">
        <div className="row">
          <Search className="muted" />
          <input
            aria-label="Find skills"
            placeholder="Find skills"
            value={filter.text}
            onChange={(event) => setFilter({ ...filter, text: event.target.value })}
            onKeyDown={({ key }) => {
              if (key === "Enter") visitNext();
              if (key === "Escape") setFilter(NO_FILTER);
            }}
          />
          <span className="small muted" role="status">
            {matches && `${matches.size.toLocaleString("en")} found`}
          </span>
          {matches && (
            <IconButton icon={X} label="Clear the search" compact onClick={() => setFilter(NO_FILTER)} />
          )}
          <IconButton
            icon={ListFilter}
            label="Filters"
            compact
            aria-expanded={expanded}
            onClick={() => setExpanded(!expanded)}
          />
        </div>
        {expanded && <Filters filter={filter} onChange={setFilter} />}
      </search>
      <Link href="/new" className="button">
        <Plus />
        New skill
      </Link>
    </div>
  );
}

function Filters({ filter, onChange }: { filter: Filter; onChange: (filter: Filter) => void }): ReactNode {
  const skills = useLive((state) => state.skills);
  const tools = useLive((state) => state.tools);
  const [roots, tags] = useMemo(() => {
    const all = [...skills.values()];
    return [commonest(all.map(({ root }) => root)), commonest(all.flatMap((skill) => skill.tags))];
  }, [skills]);
  const choice = (
    name: keyof Filter,
    label: string,
    values: string[],
    show = (value: string) => value,
  ): ReactNode => (
    <select
      className="input"
      aria-label={label}
      value={filter[name]}
      onChange={(event) => onChange({ ...filter, [name]: event.target.value })}
    >
      <option value="">Any {label.toLowerCase()}</option>
      {values.map((value) => (
        <option key={value} value={value}>
          {show(value)}
        </option>
      ))}
    </select>
  );
  return (
    <div className="toolbar-filters">
      {choice("state", "State", ["ready", "broken", "unavailable", "disabled"])}
      {choice("tool", "Tool", groupsOf(tools), (group) => describeGroup(group).label)}
      {choice("tag", "Tag", tags)}
      {choice("root", "Folder", roots)}
    </div>
  );
}

function commonest(values: string[]): string[] {
  const uses = new Map<string, number>();
  for (const value of values) uses.set(value, (uses.get(value) ?? 0) + 1);
  const top = [...uses].sort(([, a], [, b]) => b - a).slice(0, MAX_OPTIONS);
  return top.map(([value]) => value).sort();
}
