// The one place that speaks HTTP.

import { parseExact } from "./json";
import type * as T from "./types.gen";

/** A request that the server refused, or that never reached it (`status` 0). */
class RequestError extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly code: string,
    readonly diagnostics: T.Diagnostic[] = [],
  ) {
    super(message);
  }
}

export function hasStatus(error: unknown, status: number): error is RequestError {
  return error instanceof RequestError && error.status === status;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

async function request<Answer>(
  method: string,
  url: string,
  body?: unknown,
  signal?: AbortSignal,
): Promise<Answer> {
  const json = body !== undefined && {
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(`/api${url}`, { method, signal, ...json }).catch(() => {
    throw new RequestError("The server did not answer. Check that Skillwire is running.", 0, "offline");
  });
  if (response.ok)
    return response.status === 204 ? (undefined as Answer) : parseExact<Answer>(await response.text());
  throw refused(response.status, await response.json().catch(() => null));
}

function refused(status: number, answer: Partial<T.ApiError> | null): RequestError {
  return new RequestError(
    answer?.error ?? `The server answered with status ${status}.`,
    status,
    answer?.code ?? "http",
    answer?.diagnostics,
  );
}

/** Unlike `fetch`, XMLHttpRequest tells how many bytes it has sent. */
function upload(file: File, onSent: (bytes: number) => void, signal: AbortSignal): Promise<T.FileInfo> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const sending = new XMLHttpRequest();
    sending.open("POST", `/api/files${query({ name: file.name })}`);
    sending.setRequestHeader("content-type", "application/octet-stream");
    sending.responseType = "json";
    sending.upload.onprogress = ({ loaded }) => onSent(loaded);
    sending.onloadend = () => {
      if (sending.status === 200) resolve(sending.response);
      else if (sending.status !== 0) reject(refused(sending.status, sending.response));
      else reject(new RequestError(UPLOAD_BROKE_OFF, 0, "offline"));
    };
    signal.addEventListener("abort", () => sending.abort());
    sending.send(file);
  });
}

/** A browser may miss a refusal that comes while it is still sending. */
const UPLOAD_BROKE_OFF =
  "The upload broke off. Check that Skillwire is running, and that the file is within `limits.file_bytes`.";

export const fileUrl = ({ id }: T.FileInfo): string => path`/api/files/${id}`;

/** A path whose values are each escaped as one segment. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

function query(values: Record<string, string | number | undefined>): string {
  const given = Object.entries(values).filter(([, value]) => value !== undefined && value !== "");
  return `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

/** `agent` is given only for a named agent's own skill. */
export type SkillRef = { id: string; agent?: string };

function skillRoute({ id, agent }: SkillRef, action = ""): string {
  return path`/skills/${id}` + action + (agent === undefined ? "" : query({ agent }));
}

export type RunFilter = {
  pipeline?: string;
  status?: T.RunStatus;
  skill?: string;
  q?: string;
  before?: string;
  limit?: number;
};

export const api = {
  status: () => request<T.Status>("GET", "/status"),

  skill: (skill: SkillRef) => request<T.SkillDetail>("GET", skillRoute(skill)),
  skillUsage: (id: string) => request<T.SkillUsage>("GET", path`/skills/${id}/usage`),
  provenance: (skill: SkillRef) => request<T.SkillProvenance>("GET", skillRoute(skill, "/provenance")),
  createSkill: (file: T.FileContent) => request<T.SkillDetail>("POST", "/skills", file),
  saveSkill: (id: string, file: T.FileContent) => request<T.SkillDetail>("PUT", path`/skills/${id}`, file),
  renameSkill: (skill: SkillRef, rename: T.SkillRename) =>
    request<T.SkillDetail>("POST", skillRoute(skill, "/rename"), rename),
  deleteSkill: ({ id, agent }: SkillRef, relink?: string) =>
    request<void>("DELETE", path`/skills/${id}` + query({ agent, relink })),
  enableSkill: (skill: SkillRef, enabled: boolean) =>
    request<T.SkillDetail>("POST", skillRoute(skill, enabled ? "/enable" : "/disable")),
  addExample: (skill: SkillRef, example: T.NewExample) =>
    request<T.SkillDetail>("POST", skillRoute(skill, "/examples"), example),
  skillNeeds: (skill: SkillRef) => request<T.SkillNeeds>("GET", skillRoute(skill, "/needs")),
  setUpSkill: (skill: SkillRef) => request<T.Run>("POST", skillRoute(skill, "/setup")),
  skillKeys: (skill: SkillRef) => request<T.SkillKeyList>("GET", skillRoute(skill, "/keys")),
  setSkillKey: (skill: SkillRef, name: string, key: T.SkillKeyValue) =>
    request<T.SkillKeyList>("PUT", skillRoute(skill, path`/keys/${name}`), key),
  removeSkillKey: (skill: SkillRef, name: string) =>
    request<void>("DELETE", skillRoute(skill, path`/keys/${name}`)),
  checkSkill: (draft: T.SkillDraft) => request<T.SkillReport>("POST", "/check/skill", draft),
  skillFile: (file: string) => request<T.FileContent>("GET", `/skill-file${query({ path: file })}`),
  saveSkillFile: (file: string, text: T.FileContent) =>
    request<T.FileContent>("PUT", `/skill-file${query({ path: file })}`, text),
  previewInstall: (wanted: T.InstallRequest) => request<T.InstallPreview>("POST", "/install/preview", wanted),
  install: (wanted: T.InstallRequest) => request<T.InstallPreview>("POST", "/install", wanted),

  dependents: (subject: { kind: T.JournalKind; target: string; agent?: string }) =>
    request<T.DependentList>("GET", `/dependents${query(subject)}`).then((list) => list.dependents),
  relink: (wanted: T.RelinkRequest) => request<T.JournalEntry>("POST", "/dependents/relink", wanted),

  journal: (filter: { kind?: T.JournalKind; target?: string; agent?: string; before?: string }) =>
    request<T.JournalList>("GET", `/journal${query(filter)}`),
  journalEntry: (entry: number) => request<T.JournalDetail>("GET", `/journal/${entry}`),
  previewRevert: (entry: number) => request<T.Comparison>("GET", `/journal/${entry}/revert`),
  revert: (entry: number, wanted: T.RevertRequest) =>
    request<T.JournalEntry>("POST", `/journal/${entry}/revert`, wanted),
  restore: (entry: number, wanted: T.RestoreRequest) =>
    request<T.JournalEntry>("POST", `/journal/${entry}/restore`, wanted),

  route: (question: T.RouteRequest) => request<T.RouteAnswer>("POST", "/route", question),

  startRun: (run: T.RunRequest) => request<T.Run>("POST", "/runs", { channel: "web", ...run }),
  runs: (filter: RunFilter = {}) => request<T.RunList>("GET", `/runs${query(filter)}`),
  run: (id: string) => request<T.RunDetail>("GET", path`/runs/${id}`),
  exportRun: (id: string) => request<T.RunExport>("GET", path`/runs/${id}/export`),
  sentRequest: (of: { run: string; n: number }) =>
    request<T.SentRequest>("GET", path`/runs/${of.run}/requests/${String(of.n)}`),
  spending: (days: number) => request<T.SpendingReport>("GET", `/spending${query({ days })}`),
  explain: (run: string, skill: string) => request<T.Explanation>("GET", path`/runs/${run}/why/${skill}`),
  cancelRun: (id: string) => request<T.Run>("POST", path`/runs/${id}/cancel`),
  resumeRun: (id: string, how: T.ResumeRequest = {}) => request<T.Run>("POST", path`/runs/${id}/resume`, how),

  upload,
  preview: (file: string) => request<T.FilePreview>("GET", path`/files/${file}/preview`),
  changes: (run: string) => request<T.RunChanges>("GET", path`/runs/${run}/changes`),
  diff: (of: { run: string; path: string }) =>
    request<T.FileDiff>("GET", path`/runs/${of.run}/diff` + query({ path: of.path })),
  undo: (run: string, wanted: T.UndoRequest) =>
    request<T.RunChanges>("POST", path`/runs/${run}/undo`, wanted),

  processes: () => request<T.ProcessList>("GET", "/processes"),
  stopProcess: (id: string) => request<void>("DELETE", path`/processes/${id}`),
  environments: () => request<T.EnvironmentList>("GET", "/environments"),
  deleteEnvironment: (id: string) => request<void>("DELETE", path`/environments/${id}`),

  decide: (id: string, decision: T.Decision) => request<T.Run>("POST", path`/approvals/${id}`, decision),
  standingApprovals: () => request<T.StandingApprovalList>("GET", "/standing-approvals"),
  revokeApproval: (id: string) => request<void>("DELETE", path`/standing-approvals/${id}`),

  conversations: (filter: { q?: string; before?: string } = {}) =>
    request<T.ConversationList>("GET", `/conversations${query(filter)}`),
  conversation: (id: string, before?: string) =>
    request<T.ConversationDetail>("GET", path`/conversations/${id}` + query({ before })),
  stayingSkill: (id: string) => request<T.StayingSkill>("GET", path`/conversations/${id}/skill`),
  changeConversation: (id: string, change: T.ConversationChange) =>
    request<T.Conversation>("PATCH", path`/conversations/${id}`, change),
  deleteConversation: (id: string) => request<void>("DELETE", path`/conversations/${id}`),

  savePipeline: (id: string, save: T.PipelineSave) =>
    request<T.PipelineInfo>("PUT", path`/pipelines/${id}`, save),
  renamePipeline: (id: string, rename: T.PipelineRename) =>
    request<T.PipelineInfo>("POST", path`/pipelines/${id}/rename`, rename),
  deletePipeline: (id: string, relink?: string) =>
    request<void>("DELETE", path`/pipelines/${id}` + query({ relink })),
  checkPipeline: (file: T.PipelineFile) => request<T.PipelineReport>("POST", "/check/pipeline", file),

  memories: (filter: { agent: string; q?: string; before?: string }) =>
    request<T.MemoryList>("GET", `/memory${query(filter)}`),
  forget: (agent: string, id: string) => request<void>("DELETE", path`/memory/${id}` + query({ agent })),
  forgetAll: (agent: string) => request<void>("DELETE", `/memory${query({ agent })}`),

  schedules: () => request<T.ScheduleList>("GET", "/schedules"),
  runSchedule: (name: string) => request<T.Run>("POST", path`/schedules/${name}/run`),
  webhooks: () => request<T.WebhookList>("GET", "/webhooks"),
  people: () => request<T.PersonList>("GET", "/people"),
  pair: ({ channel, id }: T.Person) => request<void>("PUT", path`/people/${channel}/${id}`),
  unpair: ({ channel, id }: T.Person) => request<void>("DELETE", path`/people/${channel}/${id}`),
  tokens: () => request<T.TokenList>("GET", "/tokens"),
  createToken: (token: T.NewToken) => request<T.CreatedToken>("POST", "/tokens", token),
  revokeToken: (name: string) => request<void>("DELETE", path`/tokens/${name}`),

  directives: () => request<T.FileContent>("GET", "/directives"),
  saveDirectives: (file: T.FileContent) => request<T.FileContent>("PUT", "/directives", file),
  config: () => request<T.ConfigFile>("GET", "/config"),
  saveConfig: (file: T.ConfigFile) => request<T.ConfigFile>("PUT", "/config", file),
  setupOffers: () => request<T.SetupOffers>("GET", "/setup"),
  chooseProvider: (choice: T.SetupChoice, signal?: AbortSignal) =>
    request<T.Status>("POST", "/setup", choice, signal),
  chooseSearch: (choice: T.SearchChoice, signal?: AbortSignal) =>
    request<void>("POST", "/setup/search", choice, signal),
};
