// The one event reducer. It knows nothing of React.

import type * as T from "../api/types.gen";
import { applyToRun, foldRun, isActive, type RunView } from "./run";

type Tables = {
  /** The default agent's skills, which are also those that pipelines are checked against. */
  defaultSkills: T.SkillInfo;
  /** By the file's path. */
  diagnostics: readonly T.Diagnostic[];
  /** By the skill's id. */
  tests: T.RoutingTests;
  pipelines: T.PipelineInfo;
  /** Unfinished jobs, by label. */
  progress: T.Progress;
  /** Every active run, and those that ended or were loaded lately. */
  runs: RunView;
  approvals: T.Approval;
};

type Maps = { [Name in keyof Tables]: ReadonlyMap<string, Tables[Name]> };

export type State = Maps & {
  /** Null until the first snapshot. */
  status: T.Status | null;
  commands: readonly T.CommandInfo[];
  tools: readonly T.ToolInfo[];
  channels: readonly T.ChannelInfo[];
  /** The default agent is first. */
  agents: readonly T.AgentInfo[];
  /** The agent that the chat talks to and the canvas shows. */
  agent: string;
  /** The skills that this agent has. */
  skills: ReadonlyMap<string, T.SkillInfo>;
};

/** What the socket sends, a run that was fetched, or a switch to another agent. */
export type Action =
  T.Event | { type: "run.loaded"; detail: T.RunDetail } | { type: "agent.chosen"; agent: string };

export const DEFAULT_AGENT = "default";

export const EMPTY: State = {
  status: null,
  commands: [],
  tools: [],
  channels: [],
  agents: [],
  agent: DEFAULT_AGENT,
  skills: new Map(),
  defaultSkills: new Map(),
  diagnostics: new Map(),
  tests: new Map(),
  pipelines: new Map(),
  progress: new Map(),
  runs: new Map(),
  approvals: new Map(),
};

/** The next state. A table is copied on its first change, so a burst of events costs one copy. */
class NextState {
  readonly state: State;

  constructor(private readonly before: State) {
    this.state = { ...before };
  }

  edit<Name extends keyof Tables>(name: Name): Map<string, Tables[Name]> {
    const maps: Maps = this.state;
    if (this.state[name] === this.before[name]) Object.assign(maps, { [name]: new Map(maps[name]) });
    return maps[name] as Map<string, Tables[Name]>;
  }
}

export function reduce(state: State, actions: readonly Action[]): State {
  const next = new NextState(state);
  for (const action of actions) apply(next, action);
  const after = next.state;
  if ((["defaultSkills", "agents", "agent"] as const).some((name) => after[name] !== state[name]))
    after.skills = skillsOfAgent(after);
  return after;
}

function skillsOfAgent({ defaultSkills, agents, agent }: State): State["skills"] {
  const named = agents.find(({ name }) => name === agent);
  if (!named || agent === DEFAULT_AGENT) return defaultSkills;
  const skills = new Map(defaultSkills);
  for (const id of named.hidden_skills) skills.delete(id);
  for (const skill of named.own_skills) skills.set(skill.id, skill);
  return skills;
}

/** The named agent whose own the shown skill is, or nothing for a shared one. */
export function ownerOf({ skills, defaultSkills, agent }: State, id: string): string | undefined {
  return skills.get(id) === defaultSkills.get(id) ? undefined : agent;
}

function apply(next: NextState, action: Action): void {
  const { state } = next;
  switch (action.type) {
    case "snapshot":
      applySnapshot(next, action);
      break;
    case "skill.added":
    case "skill.modified":
    case "skill.status":
      next.edit("defaultSkills").set(action.id, action.skill);
      break;
    case "skill.removed":
      next.edit("defaultSkills").delete(action.id);
      next.edit("tests").delete(action.id);
      break;
    case "skill.tested":
      next.edit("tests").set(action.id, action.tests);
      break;
    case "diagnostics":
      if (action.diagnostics.length > 0) next.edit("diagnostics").set(action.path, action.diagnostics);
      else next.edit("diagnostics").delete(action.path);
      break;
    case "pipeline.changed":
      next.edit("pipelines").set(action.id, action.pipeline);
      break;
    case "pipeline.removed":
      next.edit("pipelines").delete(action.id);
      break;
    case "progress":
      if (action.progress.finished) next.edit("progress").delete(action.progress.label);
      else next.edit("progress").set(action.progress.label, action.progress);
      break;
    case "commands":
      state.commands = action.commands;
      break;
    case "tools":
      state.tools = action.tools;
      break;
    case "channels":
      state.channels = action.channels;
      break;
    case "agents":
      state.agents = action.agents;
      break;
    case "agent.chosen":
      state.agent = action.agent;
      break;
    case "status":
      state.status = action.status;
      break;
    case "conversation.removed":
      for (const run of state.runs.values()) if (run.conversation === action.id) dropRun(next, run);
      break;
    case "run.loaded": {
      const run = foldRun(action.detail.events);
      if (run && run.length > (state.runs.get(run.id)?.length ?? 0)) putRun(next, run);
      break;
    }
    default: {
      // The other events concern lists that are not held here. `cache.ts` reloads those.
      if (!("n" in action)) break;
      const run = applyToRun(state.runs.get(action.run), action);
      if (run) putRun(next, run);
    }
  }
}

function applySnapshot(next: NextState, snapshot: T.Snapshot): void {
  const { status, commands, tools, channels, agents = [] } = snapshot;
  const diagnostics = new Map<string, T.Diagnostic[]>();
  for (const found of snapshot.diagnostics) {
    diagnostics.set(found.path, [...(diagnostics.get(found.path) ?? []), found]);
  }
  const jobs = snapshot.progress.filter((job) => !job.finished);
  // The snapshot has every run that is still active, so any other that seems active is out of date.
  const runs = new Map([...next.state.runs].filter(([, run]) => !isActive(run)));
  for (const detail of snapshot.runs) {
    const run = foldRun(detail.events);
    if (run) runs.set(run.id, run);
  }
  const state: Omit<State, "agent" | "skills"> = {
    status,
    commands,
    tools,
    channels,
    agents,
    diagnostics,
    runs,
    defaultSkills: byId(snapshot.skills),
    tests: byId(snapshot.tests),
    pipelines: byId(snapshot.pipelines),
    approvals: byId(snapshot.approvals),
    progress: new Map(jobs.map((job) => [job.label, job])),
  };
  Object.assign(next.state, state);
}

function putRun(next: NextState, run: RunView): void {
  const before = next.state.runs.get(run.id);
  if (before === run) return;
  next.edit("runs").set(run.id, run);
  if (before?.approvals === run.approvals) return;
  for (const { id } of before?.approvals ?? []) next.edit("approvals").delete(id);
  for (const approval of run.approvals) next.edit("approvals").set(approval.id, approval);
}

function dropRun(next: NextState, run: RunView): void {
  next.edit("runs").delete(run.id);
  for (const { id } of run.approvals) next.edit("approvals").delete(id);
}

function byId<Item extends { id: string }>(items: readonly Item[]): Map<string, Item> {
  return new Map(items.map((item) => [item.id, item]));
}

const KEPT_RUNS = 100;

/** Forgets the oldest ended runs that nothing shows, so that memory stays flat. */
export function forgetOldRuns(state: State, isShown: (id: string) => boolean): State {
  if (state.runs.size <= KEPT_RUNS) return state;
  const spare = [...state.runs.values()].filter((run) => !isActive(run) && !isShown(run.id));
  const old = new Set(spare.slice(0, -KEPT_RUNS));
  return old.size === 0
    ? state
    : { ...state, runs: new Map([...state.runs].filter(([, run]) => !old.has(run))) };
}
