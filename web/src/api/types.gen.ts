// Generated from crates/protocol. Do not edit.

export type Access = "requested" | "paired" | "listed";

/**
 * Who starts a run or answers an approval: `owner`, `token:NAME`, `person:CHANNEL:ID`, `webhook:NAME` or
 * `schedule:NAME`.
 */
export type Actor = string;

/**
 * A named agent. It has the skills of the snapshot, less `hidden_skills`, with `own_skills` over them.
 */
export type AgentInfo = { name: string, persona: string | null, model: string, permissions: Tier, 
/**
 * The only tools that it has, as written. Null when it has all.
 */
tools: Array<string> | null, own_skills: Array<SkillInfo>, 
/**
 * The ids of the default agent's own skills.
 */
hidden_skills: Array<string>, };

export type ApiError = { 
/**
 * The cause, and the fix where there is one.
 */
error: string, code: string, 
/**
 * Why a file was refused.
 */
diagnostics: Array<Diagnostic>, };

export type Approval = { id: string, run: string, step: StepPath, kind: ApprovalKind, 
/**
 * The tool's name, or `approval` for a pipeline's approval stage.
 */
tool: string, 
/**
 * The tool call that waits.
 */
call: string | null, skill: string | null, 
/**
 * The tool stage that makes the call.
 */
stage?: StageVersion, conversation: string, preview: Preview, 
/**
 * Answers that the model suggests for a question.
 */
options: Array<string>, };

export type ApprovalKind = "call" | "single_call" | "question" | "review";

export type ApprovalList = { approvals: Array<Approval>, };

export type ApprovalScope = "once" | "conversation" | "always";

/**
 * The part of a channel that only Telegram and Discord have.
 */
export type BotInfo = { service: ChatService, agent: string, state: BotState, 
/**
 * The bot's user name, once it has connected.
 */
account: string | null, };

export type BotState = "connecting" | "connected" | "standby" | "failed";

/**
 * The first case that holds is taken, and `otherwise` when none does. With `ask`, the model picks a label.
 */
export type Branch = { 
/**
 * A question about the input, which the model answers with one of the labels.
 */
ask?: string, cases: Array<Case>, };

export type Candidate = { id: string, score: number, reason: string, 
/**
 * The message's words that the skill also has.
 */
words: Array<string>, };

export type Case = { label: string, 
/**
 * Needed unless the branch has `ask`.
 */
when?: Condition, };

/**
 * How a path differs from what it was before the run.
 */
export type ChangeKind = "made" | "changed" | "deleted" | "unchanged";

export type ChannelInfo = { 
/**
 * What a run's `channel` holds, such as `web`.
 */
id: string, label: string, 
/**
 * Why the channel is not working.
 */
problem: string | null, bot?: BotInfo, };

export type ChatService = "telegram" | "discord";

/**
 * The results of the calls before a mark give way. The model can read them again.
 */
export type Clearing = { before: Mark, 
/**
 * How much stays of the start of each.
 */
keep_bytes: number, };

/**
 * What a client that keeps its own conversation sends with each message. Pipelines ignore it.
 */
export type ClientContext = { 
/**
 * Added to the prompt, after the skill.
 */
instructions: string, 
/**
 * Oldest first.
 */
history: Array<Exchange>, 
/**
 * Whom the client speaks for, if it serves several people. Each has a memory of their own.
 */
user?: string, };

/**
 * Something to type after `/` that is not a skill.
 */
export type CommandInfo = { 
/**
 * Without the slash.
 */
name: string, description: string, 
/**
 * Null for a built-in command.
 */
path: string | null, };

export type Comparison = { 
/**
 * A unified diff. It is empty when the versions are the same.
 */
diff: string, };

/**
 * Holds when every test that it has holds. Text is compared without regard to letter case.
 */
export type Condition = { 
/**
 * Tests this field of JSON, such as `issue.priority`, instead of the whole text.
 */
field?: string, equals?: JsonValue, contains?: string, };

/**
 * `config.yaml` as JSON. Every secret reads `[hidden]`, and one that is sent back like that keeps its value.
 */
export type ConfigFile = { config: { [key in string]: JsonValue }, 
/**
 * Of the file as it was read. A save is refused when the file has changed since.
 */
hash: string, };

export type Conversation = { id: string, title: string, agent: string, 
/**
 * The skill chosen with `/skill NAME`.
 */
pinned: string | null, updated_at: number, };

export type ConversationChange = { title: string, };

export type ConversationDetail = { 
/**
 * One page of runs, oldest first.
 */
runs: Array<RunDetail>, 
/**
 * Earlier runs exist: ask again with `before` set to the first run's id.
 */
more: boolean, id: string, title: string, agent: string, 
/**
 * The skill chosen with `/skill NAME`.
 */
pinned: string | null, updated_at: number, };

export type ConversationList = { 
/**
 * Most recent first.
 */
conversations: Array<Conversation>, };

export type CreatedToken = { 
/**
 * Shown this once. Only its hash is kept.
 */
token: string, name: string, scopes: Array<Scope>, created_at: number, };

/**
 * A limit that stopped a model before it was done.
 */
export type Cut = "tokens" | "rounds" | "repeats";

export type Decision = { decision: Verdict, scope?: ApprovalScope, 
/**
 * Why it was denied. The model is told.
 */
reason?: string, 
/**
 * The answer to a question, or the edited text of a review.
 */
text?: string, };

/**
 * Something that uses a skill or a pipeline.
 */
export type Dependent = { kind: DependentKind, name: string, 
/**
 * The rest of a sentence that begins with its name, such as "runs it in the stage diagnose".
 */
relation: string, 
/**
 * It holds the name itself, and so can be pointed to another. Any other goes through a pipeline or a command.
 */
relinkable: boolean, };

export type DependentKind = "pipeline" | "schedule" | "webhook" | "skill" | "command" | "role";

export type DependentList = { dependents: Array<Dependent>, };

/**
 * One problem in one file. The CLI, the API and the canvas all show this value.
 */
export type Diagnostic = { 
/**
 * A stable name in kebab case, such as `shadowed`.
 */
code: string, severity: Severity, 
/**
 * The file's absolute path.
 */
path: string, 
/**
 * Counted from 1.
 */
line: number | null, 
/**
 * Counted from 1, in characters.
 */
column: number | null, 
/**
 * The cause.
 */
message: string, 
/**
 * What to do about it.
 */
fix: string | null, 
/**
 * The pipeline stage that it belongs to.
 */
stage: string | null, };

export type Draft = { 
/**
 * The name that the file would have, which tells its syntax: `SKILL.md`, `NAME.md` or `NAME.yaml`.
 */
file: string, content: string, };

/**
 * A run from the pipeline editor, which may cover only part of the pipeline.
 */
export type EditorRun = { 
/**
 * Run this stage alone.
 */
only?: string, 
/**
 * Run this stage and all that follow it.
 */
from?: string, 
/**
 * The earlier run that supplies the outputs of stages that do not run.
 */
reuse?: string, 
/**
 * Outputs to use instead of running these stages.
 */
pins?: { [key in string]: string }, };

/**
 * What one skill's code has installed and cached.
 */
export type EnvironmentInfo = { id: string, 
/**
 * The skill's id. Null for the environment of steps that have no skill.
 */
skill: string | null, 
/**
 * The skill's file, which tells skills of one name apart.
 */
skill_path: string | null, 
/**
 * The folder that the skill's code writes.
 */
path: string, bytes: number, 
/**
 * The Python and npm packages, by name.
 */
packages: Array<string>, 
/**
 * When code last ran in it.
 */
used_at: number, };

export type EnvironmentList = { 
/**
 * The last one used comes first.
 */
environments: Array<EnvironmentInfo>, };

export type Event = RunRecord | StateEvent;

/**
 * The part of a transcript that a model is given to summarise.
 */
export type Excerpt = { before: Mark, 
/**
 * A longer message is shortened to this.
 */
message_bytes: number, };

export type Exchange = { message: string, answer: string, 
/**
 * The ids of the files that came with the message.
 */
files?: Array<string>, };

/**
 * Why one skill was or was not used in a run.
 */
export type Explanation = { id: string, chosen: boolean, reason: string, };

/**
 * The same, with its parts named and not repeated.
 */
export type ExportedRequest = { 
/**
 * The number of its `model.called` event.
 */
n: number, step: StepPath, model: string, 
/**
 * These two are keys of the export's `texts`.
 */
system: string, tools: string | null, 
/**
 * Places in the export's `messages`.
 */
messages: Array<number>, is_whole: boolean, };

/**
 * The kind of cause for which a run failed or was interrupted.
 */
export type FailureCode = "model-setup" | "model-unavailable" | "model-rejected" | "no-answer" | "limit" | "timeout" | "tool-failed" | "rejected" | "unavailable" | "invalid-data" | "interrupted" | "internal";

export type FileChange = { 
/**
 * A folder's ends in `/`.
 */
path: string, kind: ChangeKind, 
/**
 * What the run left there, if that is a file and a copy is kept.
 */
file?: FileInfo, };

/**
 * The text of a file, read or to be written.
 */
export type FileContent = { content: string, 
/**
 * SHA-256 of the version that was read. A write with it is refused when the file has changed since.
 */
hash?: string, };

export type FileDiff = { 
/**
 * In the unified format. Null if the two sides cannot be compared as text.
 */
diff: string | null, 
/**
 * Why there is no diff, or what it leaves out.
 */
note: string | null, };

/**
 * A stored file. Its bytes never change.
 */
export type FileInfo = { id: string, 
/**
 * For display, and never a path.
 */
name: string, 
/**
 * Where a run wrote it: from the workspace, if it lies inside. An attachment has none.
 */
path?: string, media_type: string, 
/**
 * In bytes.
 */
size: number, };

export type FileKind = "skill" | "pipeline";

/**
 * The start of a file, in a form that a page can draw.
 */
export type FilePreview = { 
/**
 * A workbook's sheets, or a CSV file's one table.
 */
tables: Array<Table>, 
/**
 * A text file as it is, or a document as Markdown.
 */
text: string | null, 
/**
 * What is left out, or why there is nothing to show.
 */
note: string | null, };

export type FileVersion = { kind: FileKind, id: string, path: string, hash: string, };

/**
 * The items are a JSON list, or else the lines of the text.
 */
export type ForEach = { 
/**
 * The field of JSON that holds the list.
 */
field?: string, 
/**
 * The items are the files that come with the input, and `{{item}}` is a file's path.
 */
files?: boolean, 
/**
 * How many items run at once: 4 by default.
 */
concurrency?: number, };

/**
 * One text frame.
 */
export type Frame = { 
/**
 * Grows with every event, across restarts too. Reconnect with `/ws?since=SEQ`.
 */
seq: number, } & (RunRecord | StateEvent);

export type IndexState = "lexical" | "building" | "ready";

export type InstallFailure = { id: string, reason: string, };

export type InstallItem = { 
/**
 * Other skills in its folder, which come with it.
 */
nested: Array<OfferedSkill>, 
/**
 * Where it goes.
 */
path: string, source: string, commit: string | null, 
/**
 * Covers all its files.
 */
hash: string, 
/**
 * Covers all that installing it would do: its files, its place and what it replaces.
 */
fingerprint: string, files: number, 
/**
 * The files beside the skill's own.
 */
resources: Array<OfferedFile>, left_out: Array<LeftOutFile>, diagnostics: Array<Diagnostic>, 
/**
 * From the version that it replaces.
 */
diff: string | null, 
/**
 * Why it is installed only with `force`.
 */
objection: string | null, 
/**
 * Not even `force` lifts the objection: another skill of its name would stay in use.
 */
blocked: boolean, 
/**
 * What it replaces was edited after it was installed.
 */
replaces_edits: boolean, 
/**
 * What it would need here. Only a preview has this.
 */
needs?: SkillNeeds, id: string, name: string, description: string, 
/**
 * The whole text of its file.
 */
content: string, declared_tools: Array<string> | null, required_tools: Array<string>, ambient: boolean, fallback: boolean, };

/**
 * What an install would do, or has done.
 */
export type InstallPreview = { skills: Array<InstallItem>, 
/**
 * The skills of a collection that are taken only when named.
 */
passed_over: Array<string>, 
/**
 * Why other files of the collection do not load.
 */
diagnostics: Array<Diagnostic>, 
/**
 * The skills that cannot be installed, because something else is in their place.
 */
failures: Array<InstallFailure>, hash: string, };

export type InstallRequest = { 
/**
 * A git URL, `owner/repo[/folder][@ref]` on GitHub, or a path on the server.
 */
source: string, 
/**
 * A branch, tag or commit.
 */
ref?: string, 
/**
 * A folder inside the source.
 */
path?: string, 
/**
 * Take only these skills of a collection.
 */
skills?: Array<string>, 
/**
 * Install despite objections.
 */
force?: boolean, 
/**
 * The preview's `hash`. The install is refused if it would now do something else.
 */
hash?: string, 
/**
 * The `fingerprint` of each skill that was chosen from a preview. Refuses as `hash` does.
 */
fingerprints?: Array<string>, 
/**
 * Answer with the text of each file.
 */
texts?: boolean, };

export type InstalledFrom = { source: string, ref: string | null, commit: string | null, 
/**
 * Its files still match the recorded hash.
 */
intact: boolean, };

export type JoinFormat = "text" | "json";

export type JournalAction = "create" | "update" | "rename" | "delete" | "install" | "revert" | "restore" | "relink" | "enable" | "disable";

export type JournalDetail = { 
/**
 * The text of its own file. Null where there was no file.
 */
before: string | null, after: string | null, 
/**
 * A unified diff of every file that changed.
 */
diff: string, 
/**
 * Grows with each entry.
 */
id: number, at: number, kind: JournalKind, 
/**
 * The id of the skill or pipeline after the change.
 */
target: string, 
/**
 * Its id before the change, if that was another.
 */
renamed_from: string | null, action: JournalAction, source: JournalSource, 
/**
 * The run whose tool call made the change.
 */
run: string | null, 
/**
 * The skill's or pipeline's own file.
 */
path: string, 
/**
 * The entry that this one undid.
 */
reverts: number | null, 
/**
 * Set once this entry is spent.
 */
reverted_by: number | null, 
/**
 * What the history does not hold of this change, or holds outside the database.
 */
note: string | null, 
/**
 * What else the change pointed to another name, such as "the schedule morning, from notes to memo".
 */
relinked: Array<string>, };

export type JournalEntry = { 
/**
 * Grows with each entry.
 */
id: number, at: number, kind: JournalKind, 
/**
 * The id of the skill or pipeline after the change.
 */
target: string, 
/**
 * Its id before the change, if that was another.
 */
renamed_from: string | null, action: JournalAction, source: JournalSource, 
/**
 * The run whose tool call made the change.
 */
run: string | null, 
/**
 * The skill's or pipeline's own file.
 */
path: string, 
/**
 * The entry that this one undid.
 */
reverts: number | null, 
/**
 * Set once this entry is spent.
 */
reverted_by: number | null, 
/**
 * What the history does not hold of this change, or holds outside the database.
 */
note: string | null, 
/**
 * What else the change pointed to another name, such as "the schedule morning, from notes to memo".
 */
relinked: Array<string>, };

export type JournalKind = "skill" | "pipeline" | "directives";

export type JournalList = { 
/**
 * Newest first.
 */
entries: Array<JournalEntry>, };

/**
 * One of the two versions that an entry holds.
 */
export type JournalSide = "before" | "after";

/**
 * Who made a change.
 */
export type JournalSource = "api" | "cli" | "agent" | "mcp" | "outside";

export type JsonValue = number | string | boolean | Array<JsonValue> | { [key in string]: JsonValue } | null;

export type LeftOutFile = { path: string, reason: string, };

/**
 * What one strategy put in front of the model.
 */
export type Loaded = { kind: LoadedKind, 
/**
 * As skills write it, such as `RelevantCode`.
 */
strategy: string, 
/**
 * The skill that asked for it.
 */
skill: string, 
/**
 * 0 when there was nothing to load, or it was withheld.
 */
bytes: number, 
/**
 * An estimate, on the high side.
 */
tokens: number, 
/**
 * The files, commits or memories that it came from.
 */
sources: Array<string>, 
/**
 * There was more than the budget holds.
 */
truncated: boolean, 
/**
 * Why all or part of it was kept from the step.
 */
withheld: string | null, 
/**
 * Any other reason why it is empty or incomplete.
 */
note: string | null, };

export type LoadedKind = "context" | "memory";

export type Loop = { 
/**
 * The most rounds that it may run.
 */
max: number, 
/**
 * Ends the loop early when it holds for a round's output.
 */
until?: Condition, };

/**
 * A place in a conversation. Marks sort in the order in which things were said.
 */
export type Mark = { run: string, 
/**
 * The number of an event of that run.
 */
n: number, 
/**
 * Tells apart the messages that one event brings.
 */
part: number, };

/**
 * Something that the same person's later runs can recall, with the same agent in the same workspace.
 */
export type Memory = { 
/**
 * Ids sort by time.
 */
id: string, kind: MemoryKind, title: string, text: string, run: string, conversation: string, 
/**
 * Whose it is: `owner`, `token:NAME`, `chat:CHANNEL:CHAT` or `webhook:NAME`.
 */
person: string, created_at: number, };

export type MemoryKind = "task" | "file" | "edit" | "test";

export type MemoryList = { 
/**
 * Newest first.
 */
memories: Array<Memory>, 
/**
 * Older ones exist: ask again with `before` set to the last id.
 */
more: boolean, };

/**
 * A tool that a skill lists and cannot have.
 */
export type MissingTool = { 
/**
 * As written in the skill.
 */
name: string, 
/**
 * Why, and how to connect it.
 */
reason: string, };

export type NeedKind = "program" | "python" | "npm" | "key";

export type NewExample = { message: string, };

export type NewToken = { name: string, scopes: Array<Scope>, };

export type OfferedFile = { 
/**
 * From the skill's folder.
 */
path: string, size: number, 
/**
 * It looks like a program, by its permissions, first line, folder or ending.
 */
script: boolean, 
/**
 * Null unless the request asks for `texts`, and for a file that is not text.
 */
text: string | null, };

export type OfferedSkill = { id: string, name: string, description: string, 
/**
 * The whole text of its file.
 */
content: string, declared_tools: Array<string> | null, required_tools: Array<string>, ambient: boolean, fallback: boolean, };

/**
 * The channel that a message came by: `web`, `cli`, `api`, `mcp`, `schedule`, `webhook` or a bot's name.
 */
export type Origin = string;

export type Person = { channel: string, 
/**
 * The service's id for the person.
 */
id: string, 
/**
 * What they call themselves. Anyone can take any name.
 */
name: string | null, 
/**
 * The chat in which they first wrote.
 */
chat: string | null, access: Access, 
/**
 * When they asked or were paired.
 */
since: number | null, };

export type PersonList = { people: Array<Person>, };

/**
 * How a worker came by its skill.
 */
export type PickedBy = "mention" | "tags" | "role" | "none";

export type PipelineFile = { 
/**
 * For display. The file's stem is what runs and other pipelines call it.
 */
name?: string, description?: string, 
/**
 * A pattern that starts the pipeline from a chat, such as `/ship *`.
 */
trigger?: string, 
/**
 * The channel that also gets the result.
 */
channel?: string, stages: Array<Stage>, 
/**
 * Where the editor draws each stage, as `[x, y]`.
 */
layout?: { [key in string]: [number, number] }, };

export type PipelineInfo = { 
/**
 * The file's stem.
 */
id: string, path: string, 
/**
 * SHA-256 of the file on disk, valid or not. Send it back with a save.
 */
hash: string, 
/**
 * The file is broken, and its last valid version is in use.
 */
stale: boolean, file: PipelineFile, diagnostics: Array<Diagnostic>, 
/**
 * The effective tools of each skill stage and tool stage, by stage id.
 */
grants: { [key in string]: StageGrant }, };

export type PipelineList = { pipelines: Array<PipelineInfo>, };

export type PipelineRename = { 
/**
 * The new name for display, whose slug becomes the id and the file's stem.
 */
name: string, 
/**
 * Also point what uses the pipeline to its new id, in the same change.
 */
relink?: boolean, };

/**
 * What the checks say of a pipeline, given the skills and tools of the moment.
 */
export type PipelineReport = { diagnostics: Array<Diagnostic>, 
/**
 * The effective tools of each skill stage and tool stage, by stage id.
 */
grants: { [key in string]: StageGrant }, };

export type PipelineSave = { file: PipelineFile, 
/**
 * The `hash` of the version that was edited. Without it, the pipeline must be new.
 */
base?: string, 
/**
 * Where each stage was last written, by its id in `file`, so that its comments follow it. A stage that is
 * left out is new. Without `origins`, stages are told by their ids and places.
 */
origins?: { [key in string]: StageOrigin }, };

/**
 * A stage's way out, other than its usual one: `error`, `rejected`, `otherwise` or a branch's label.
 */
export type Port = string;

/**
 * Exactly what a call will do.
 */
export type Preview = { 
/**
 * One line, such as `Write notes/plan.md`.
 */
title: string, format: PreviewFormat, text: string, };

export type PreviewFormat = "text" | "diff" | "command" | "json";

export type ProcessInfo = { id: string, conversation: string, 
/**
 * The call that started it.
 */
run: string, step: StepPath, call: string, skill: string | null, command: string, 
/**
 * It outlasts that call.
 */
background: boolean, state: ProcessState, started_at: number, 
/**
 * Where a browser on the server's machine reaches the ports that it listens on, as `ADDRESS:PORT`.
 */
addresses: Array<string>, 
/**
 * The end of what it has printed.
 */
output: string, };

export type ProcessList = { 
/**
 * Oldest first.
 */
processes: Array<ProcessInfo>, };

export type ProcessState = "running" | "paused" | "ended";

/**
 * A download or an indexing job in the background.
 */
export type Progress = { 
/**
 * Names the job across its updates, and is fit to show.
 */
label: string, done: number, total: number, 
/**
 * The unit is bytes, not items.
 */
bytes: boolean, finished: boolean, };

export type PromptPreview = { model: string, system: string, 
/**
 * What goes just before the message: the shortlist, and loaded context and memory.
 */
preface: string, message: string, tools: Array<ToolSpec>, withheld: Array<Withheld>, loaded?: Array<Loaded>, };

/**
 * A provider to choose a model from: a well-known one, or one that is configured.
 */
export type ProviderOffer = { 
/**
 * Its name in the configuration, such as `ollama`.
 */
id: string, label: string, 
/**
 * It runs on this machine and needs no key.
 */
local: boolean, 
/**
 * A local provider answered just now.
 */
running: boolean, 
/**
 * What a running local provider has, or suggestions for a hosted one. The first is the default.
 */
models: Array<string>, key_env: string | null, 
/**
 * That variable is set in the server's environment.
 */
key_env_set: boolean, 
/**
 * What the configuration has for it, if anything.
 */
saved: SavedProvider | null, };

/**
 * What a tool's results can bring into a run. It decides which addresses may then be fetched without asking.
 */
export type Reads = "local_files" | "search_results";

/**
 * Points all that names one skill or pipeline to another.
 */
export type RelinkRequest = { kind: JournalKind, 
/**
 * It need not exist any more.
 */
from: string, to: string, 
/**
 * Takes the skills as this agent sees them.
 */
agent?: string, };

/**
 * With the events before it, this gives a request as it was sent.
 */
export type RequestFacts = { 
/**
 * SHA-256 of the system prompt, if that is not the step's own.
 */
prompt?: string, 
/**
 * SHA-256 of the tools that were shown, as JSON.
 */
tools?: string, temperature?: number, max_tokens?: number, 
/**
 * The time of the last event of the earlier turns. One that is resumed later gains more.
 */
history_at?: number, 
/**
 * Set when the model was asked for a summary.
 */
summarising?: Excerpt, window: WindowUse, };

export type RestoreRequest = { version: JournalSide, };

export type ResumeRequest = { 
/**
 * Use the skills as they are now, not as they were when the run began.
 */
latest?: boolean, wait?: boolean, };

export type RevertRequest = { 
/**
 * Revert even if the file has changed since. What that overwrites is journalled.
 */
force?: boolean, };

/**
 * What a trigger or a user command made of the message.
 */
export type Rewrite = { 
/**
 * What the first step gets in its place.
 */
input: string, model: string | null, 
/**
 * The agent whose persona answers.
 */
persona: string | null, 
/**
 * They hold for every step of the run.
 */
limits?: ToolLimits, };

export type Role = "user" | "assistant" | "tool";

export type RouteAnswer = { 
/**
 * Best first. A skill that an explicit trigger selects leads.
 */
candidates: Array<Candidate>, 
/**
 * What happens before any model call.
 */
routing: Routing, index: IndexState, prompt: PromptPreview | null, };

export type RouteRequest = { message: string, 
/**
 * 10 by default.
 */
limit?: number, conversation?: string, agent?: string, 
/**
 * Also give the prompt and the grant of the first model call.
 */
prompt?: boolean, 
/**
 * As in a run's request.
 */
leave_skill?: boolean, };

export type RoutedBy = "builtin" | "command" | "trigger" | "request" | "pin" | "model" | "ranker" | "last_turn" | "fallback";

export type Routing = { by: RoutedBy, 
/**
 * The chosen skills, in order.
 */
skills: Array<string>, pipeline: string | null, 
/**
 * The trigger or command that matched.
 */
trigger: string | null, 
/**
 * What the model could choose from, best first.
 */
shortlist: Array<Candidate>, 
/**
 * How many more skills it could have found with `find_skills`.
 */
left_out: number, 
/**
 * The decision in one sentence.
 */
reason: string, };

export type RoutingMiss = { message: string, 
/**
 * It is a counter-example that reached the skill.
 */
counter_example: boolean, 
/**
 * The skill that came first.
 */
winner: string | null, 
/**
 * The tested skill's place, counted from 1.
 */
rank: number | null, };

/**
 * One skill's `examples` and `counter_examples`, run as tests.
 */
export type RoutingTests = { id: string, passed: number, misses: Array<RoutingMiss>, };

export type Run = { id: string, status: RunStatus, message: string, 
/**
 * Set when the run is done.
 */
output: string | null, error: string | null, error_code?: FailureCode | null, conversation: string, agent: string, channel: Origin, started_by?: Actor, pipeline: string | null, usage: Usage, 
/**
 * The files that came with the message.
 */
attachments?: Array<FileInfo>, 
/**
 * The files that it made or changed, as it left them.
 */
files?: Array<FileInfo>, created_at: number, updated_at: number, };

/**
 * All that a run has done to files.
 */
export type RunChanges = { changes: Array<UndoableChange>, 
/**
 * A sentence for each other effect, such as an MCP call, which no undo takes back.
 */
lasting: Array<string>, };

export type RunDetail = { 
/**
 * Everything that happened, in order. A step that is streaming has its text so far as one `token`.
 */
events: Array<RunRecord>, id: string, status: RunStatus, message: string, 
/**
 * Set when the run is done.
 */
output: string | null, error: string | null, error_code?: FailureCode | null, conversation: string, agent: string, channel: Origin, started_by?: Actor, pipeline: string | null, usage: Usage, 
/**
 * The files that came with the message.
 */
attachments?: Array<FileInfo>, 
/**
 * The files that it made or changed, as it left them.
 */
files?: Array<FileInfo>, created_at: number, updated_at: number, };

export type RunEvent = { "type": "run.started", message: string, conversation: string, agent: string, channel: Origin, pipeline: string | null, skill: string | null, editor: EditorRun | null, started_by?: Actor, 
/**
 * Set when it is not the home's own. The run goes on in no other.
 */
workspace?: string, 
/**
 * The chat that gets the run's approvals and its result, as `CHANNEL:CHAT`.
 */
reply_to?: string, replaces?: string, context?: ClientContext, 
/**
 * The attachments.
 */
files?: Array<FileInfo>, leave_skill?: boolean, } | { "type": "run.joined", into: string, } | { "type": "run.routed", routing: Routing, rewrite?: Rewrite, } | { "type": "run.versions", files: Array<FileVersion>, } | { "type": "step.started", step: StepPath, parent: StepPath | null, skill: string | null, input: string, 
/**
 * Absent when the step calls no model.
 */
call: StepSetup | null, 
/**
 * The files that come with the input.
 */
files?: Array<FileInfo>, } | { "type": "token", step: StepPath, text: string, } | { "type": "model.called", step: StepPath, model: string, duration_ms: number, usage: Usage, ok: boolean, request?: RequestFacts, } | { "type": "step.steered", step: StepPath, from: string, message: string, files: Array<FileInfo>, } | { "type": "step.asked_again", step: StepPath, text: string, } | { "type": "step.files_shown", step: StepPath, with: Mark, call: string | null, view: string, } | { "type": "step.tools_shown", step: StepPath, tools: Array<string>, } | { "type": "step.compacted", step: StepPath, clearing: Clearing | null, summary: Summary | null, tokens_before: number, tokens_after: number, } | { "type": "step.replied", step: StepPath, text: string, calls: Array<ToolCall>, } | { "type": "step.reply_stopped", step: StepPath, text: string, } | { "type": "tool.requested", step: StepPath, call: ToolCall, } | { "type": "tool.called", step: StepPath, call: string, tool: string, arguments: string, effects: boolean, } | { "type": "tool.finished", step: StepPath, call: string, tool: string, output: string, ok: boolean, 
/**
 * The call has effects and was cut off, so it may or may not have had them.
 */
in_doubt?: boolean, reads?: Reads, 
/**
 * `output` leaves out the middle of the result, which the model can ask for.
 */
shortened?: boolean, 
/**
 * The images and other files in the result.
 */
files?: Array<FileInfo>, } | { "type": "tool.paused", step: StepPath, call: string, } | { "type": "tool.connected", step: StepPath, call: string, host: string, port: number | null, problem: string | null, } | { "type": "files.changed", step: StepPath, changes: Array<FileChange>, } | { "type": "step.notice", step: StepPath, text: string, } | { "type": "tool.refused", step: StepPath, call: string, tool: string, reason: string, } | { "type": "skill.activated", step: StepPath, skill: string, tools: Array<string>, loaded?: Array<Loaded>, } | { "type": "approval.requested", approval: Approval, } | { "type": "approval.resolved", id: string, decision: Decision, answered_by?: Actor, } | { "type": "step.finished", step: StepPath, status: StepStatus, 
/**
 * The output, or the cause of the failure.
 */
output: string, 
/**
 * The way out that the stage took, when not its usual one.
 */
port: Port | null, 
/**
 * The reply stops short of a whole answer.
 */
truncated?: boolean, 
/**
 * The limit at which it does.
 */
cut?: Cut, 
/**
 * The files that go on with the output.
 */
files?: Array<FileInfo>, } | { "type": "step.reopened", step: StepPath, 
/**
 * Its calls, and the steps inside it, no longer count either.
 */
afresh: boolean, } | { "type": "run.new_conversation", conversation: string, } | { "type": "run.sent", channel: string, chat: string | null, problem: string | null, } | { "type": "run.waiting" } | { "type": "run.resumed" } | { "type": "run.finished", status: RunStatus, output: string | null, error: string | null, error_code?: FailureCode, usage: Usage, };

export type RunExport = { 
/**
 * The prompts, the lists of tools and the skill and pipeline files that the events name, by SHA-256.
 */
texts: { [key in string]: string }, 
/**
 * Each request to a model, in order.
 */
requests: Array<ExportedRequest>, 
/**
 * The messages of those requests, each once.
 */
messages: Array<SentMessage>, 
/**
 * Everything that happened, in order. A step that is streaming has its text so far as one `token`.
 */
events: Array<RunRecord>, id: string, status: RunStatus, message: string, 
/**
 * Set when the run is done.
 */
output: string | null, error: string | null, error_code?: FailureCode | null, conversation: string, agent: string, channel: Origin, started_by?: Actor, pipeline: string | null, usage: Usage, 
/**
 * The files that came with the message.
 */
attachments?: Array<FileInfo>, 
/**
 * The files that it made or changed, as it left them.
 */
files?: Array<FileInfo>, created_at: number, updated_at: number, };

export type RunList = { 
/**
 * Newest first.
 */
runs: Array<Run>, };

export type RunRecord = { run: string, 
/**
 * The event's place in its run, from 0. Tokens are not stored, and carry the place of the next event.
 */
n: number, at: number, } & ({ "type": "run.started", message: string, conversation: string, agent: string, channel: Origin, pipeline: string | null, skill: string | null, editor: EditorRun | null, started_by?: Actor, 
/**
 * Set when it is not the home's own. The run goes on in no other.
 */
workspace?: string, 
/**
 * The chat that gets the run's approvals and its result, as `CHANNEL:CHAT`.
 */
reply_to?: string, replaces?: string, context?: ClientContext, 
/**
 * The attachments.
 */
files?: Array<FileInfo>, leave_skill?: boolean, } | { "type": "run.joined", into: string, } | { "type": "run.routed", routing: Routing, rewrite?: Rewrite, } | { "type": "run.versions", files: Array<FileVersion>, } | { "type": "step.started", step: StepPath, parent: StepPath | null, skill: string | null, input: string, 
/**
 * Absent when the step calls no model.
 */
call: StepSetup | null, 
/**
 * The files that come with the input.
 */
files?: Array<FileInfo>, } | { "type": "token", step: StepPath, text: string, } | { "type": "model.called", step: StepPath, model: string, duration_ms: number, usage: Usage, ok: boolean, request?: RequestFacts, } | { "type": "step.steered", step: StepPath, from: string, message: string, files: Array<FileInfo>, } | { "type": "step.asked_again", step: StepPath, text: string, } | { "type": "step.files_shown", step: StepPath, with: Mark, call: string | null, view: string, } | { "type": "step.tools_shown", step: StepPath, tools: Array<string>, } | { "type": "step.compacted", step: StepPath, clearing: Clearing | null, summary: Summary | null, tokens_before: number, tokens_after: number, } | { "type": "step.replied", step: StepPath, text: string, calls: Array<ToolCall>, } | { "type": "step.reply_stopped", step: StepPath, text: string, } | { "type": "tool.requested", step: StepPath, call: ToolCall, } | { "type": "tool.called", step: StepPath, call: string, tool: string, arguments: string, effects: boolean, } | { "type": "tool.finished", step: StepPath, call: string, tool: string, output: string, ok: boolean, 
/**
 * The call has effects and was cut off, so it may or may not have had them.
 */
in_doubt?: boolean, reads?: Reads, 
/**
 * `output` leaves out the middle of the result, which the model can ask for.
 */
shortened?: boolean, 
/**
 * The images and other files in the result.
 */
files?: Array<FileInfo>, } | { "type": "tool.paused", step: StepPath, call: string, } | { "type": "tool.connected", step: StepPath, call: string, host: string, port: number | null, problem: string | null, } | { "type": "files.changed", step: StepPath, changes: Array<FileChange>, } | { "type": "step.notice", step: StepPath, text: string, } | { "type": "tool.refused", step: StepPath, call: string, tool: string, reason: string, } | { "type": "skill.activated", step: StepPath, skill: string, tools: Array<string>, loaded?: Array<Loaded>, } | { "type": "approval.requested", approval: Approval, } | { "type": "approval.resolved", id: string, decision: Decision, answered_by?: Actor, } | { "type": "step.finished", step: StepPath, status: StepStatus, 
/**
 * The output, or the cause of the failure.
 */
output: string, 
/**
 * The way out that the stage took, when not its usual one.
 */
port: Port | null, 
/**
 * The reply stops short of a whole answer.
 */
truncated?: boolean, 
/**
 * The limit at which it does.
 */
cut?: Cut, 
/**
 * The files that go on with the output.
 */
files?: Array<FileInfo>, } | { "type": "step.reopened", step: StepPath, 
/**
 * Its calls, and the steps inside it, no longer count either.
 */
afresh: boolean, } | { "type": "run.new_conversation", conversation: string, } | { "type": "run.sent", channel: string, chat: string | null, problem: string | null, } | { "type": "run.waiting" } | { "type": "run.resumed" } | { "type": "run.finished", status: RunStatus, output: string | null, error: string | null, error_code?: FailureCode, usage: Usage, });

/**
 * The one command that every way in sends to the engine.
 */
export type RunRequest = { message: string, pipeline?: string, skill?: string, 
/**
 * Any id of up to 128 characters. An id that is new starts a conversation.
 */
conversation?: string, agent?: string, 
/**
 * Where the message came from: `web`, `cli` or `api` (the default).
 */
channel?: Origin, 
/**
 * Answer when the run ends or waits for a person.
 */
wait?: boolean, 
/**
 * Answer with the run's events, as server-sent events.
 */
stream?: boolean, editor?: EditorRun, 
/**
 * A request with a key that was used before starts nothing, and gives that earlier run.
 */
idempotency_key?: string, 
/**
 * Retry or edit: this run of the conversation, and all after it, leave the conversation. They stay stored.
 */
replaces?: string, 
/**
 * Runs this unsaved text as the skill. With `skill`, it stands in for that skill's file.
 */
draft?: Draft, context?: ClientContext, 
/**
 * The ids of files to attach: uploads, or files of earlier runs.
 */
files?: Array<string>, 
/**
 * With `replaces`: first undo what the replaced runs did to files.
 */
rewind?: boolean, 
/**
 * The skill that answered the last turn does not stay for this message.
 */
leave_skill?: boolean, };

export type RunStatus = "running" | "waiting" | "done" | "failed" | "cancelled" | "interrupted";

export type SavedProvider = { 
/**
 * Absent for the provider's usual address.
 */
base_url: string | null, 
/**
 * It has a key, or names a variable that is set.
 */
has_key: boolean, };

export type ScheduleInfo = { name: string, 
/**
 * As written, such as `0 8 * * *` or `@every 5m`.
 */
schedule: string, timezone: string, enabled: boolean, agent: string, skill: string | null, pipeline: string | null, 
/**
 * Where the result goes.
 */
channel: string | null, next: number | null, last: Run | null, 
/**
 * Why it cannot run, or why its latest firing started nothing.
 */
problem: string | null, };

export type ScheduleList = { schedules: Array<ScheduleInfo>, };

export type Scope = "read" | "chat" | "manage" | "approve";

/**
 * Tested with one search, and saved only if that works.
 */
export type SearchChoice = { 
/**
 * `searxng`, `brave`, `tavily` or `serper`.
 */
provider: string, 
/**
 * Without it, the saved address stays if the service does. Empty text means the service's usual one.
 */
url?: string, 
/**
 * Without it, the saved key stays if the service and its address do.
 */
api_key?: string, };

/**
 * A message as a model got it, in no provider's format.
 */
export type SentMessage = { role: Role, text: string, calls: Array<ToolCall>, 
/**
 * The call that a tool's message answers.
 */
call: string | null, 
/**
 * The names of the images and PDFs that went with it.
 */
files: Array<string>, };

/**
 * One request to a model.
 */
export type SentRequest = { model: string, system: string, tools: Array<ToolSpec>, messages: Array<SentMessage>, 
/**
 * False if turns that it held have been deleted since, and are missing here.
 */
is_whole: boolean, };

/**
 * Tested with one short request, and saved only if that works.
 */
export type SetupChoice = { provider: string, model: string, 
/**
 * Without it, the saved key stays if the address does. At its usual address, a hosted provider falls back on
 * its usual key variable.
 */
api_key?: string, 
/**
 * Without it, the saved address stays. Empty text means the provider's usual one.
 */
base_url?: string, };

export type SetupOffers = { providers: Array<ProviderOffer>, };

export type Severity = "error" | "warning" | "info";

export type SkillDetail = { 
/**
 * The loaded version's whole text.
 */
content: string, instructions: string, rules: Array<string>, examples: Array<string>, counter_examples: Array<string>, 
/**
 * The skills that it may hand work to.
 */
delegates: Array<string>, diagnostics: Array<Diagnostic>, id: string, name: string, description: string, path: string, 
/**
 * The root folder that holds the file.
 */
root: string, 
/**
 * SHA-256 of the loaded version.
 */
hash: string, status: SkillStatus, 
/**
 * The tool list as written.
 */
declared_tools: Array<string> | null, 
/**
 * The tools that the skill gets in a chat. Null when it sets no limit and gets all that are available.
 */
tools: Array<string> | null, missing_tools: Array<MissingTool>, 
/**
 * Explicit triggers as written, such as `/plan *`.
 */
triggers: Array<string>, tags: Array<string>, version: string | null, argument_hint: string | null, 
/**
 * Always in the prompt.
 */
ambient: boolean, 
/**
 * Answers when no other skill is chosen.
 */
fallback: boolean, 
/**
 * The model may choose it.
 */
auto: boolean, };

/**
 * A skill's text that is not saved.
 */
export type SkillDraft = { content: string, 
/**
 * The id that it is to be saved under.
 */
id?: string, 
/**
 * The file that it is to replace, for one that has never loaded.
 */
path?: string, };

export type SkillInfo = { id: string, name: string, description: string, path: string, 
/**
 * The root folder that holds the file.
 */
root: string, 
/**
 * SHA-256 of the loaded version.
 */
hash: string, status: SkillStatus, 
/**
 * The tool list as written.
 */
declared_tools: Array<string> | null, 
/**
 * The tools that the skill gets in a chat. Null when it sets no limit and gets all that are available.
 */
tools: Array<string> | null, missing_tools: Array<MissingTool>, 
/**
 * Explicit triggers as written, such as `/plan *`.
 */
triggers: Array<string>, tags: Array<string>, version: string | null, argument_hint: string | null, 
/**
 * Always in the prompt.
 */
ambient: boolean, 
/**
 * Answers when no other skill is chosen.
 */
fallback: boolean, 
/**
 * The model may choose it.
 */
auto: boolean, };

/**
 * The names of a skill's keys. Their values are never read back.
 */
export type SkillKeyList = { keys: Array<string>, 
/**
 * About the key that was just set: it is too short to be hidden in results.
 */
warning?: string, };

export type SkillKeyValue = { value: string, };

export type SkillList = { skills: Array<SkillInfo>, diagnostics: Array<Diagnostic>, };

export type SkillNeed = { kind: NeedKind, 
/**
 * Programs of which any one will do are joined with ` or `.
 */
name: string, 
/**
 * Where the skill says so: a file, or a key of its frontmatter.
 */
source: string, met: boolean, 
/**
 * What to do about it. Null when it is met.
 */
fix: string | null, };

export type SkillNeeds = { needs: Array<SkillNeed>, 
/**
 * A package is missing that setting the skill up would install.
 */
can_set_up: boolean, 
/**
 * What cannot be checked: the author's own words, and lines that were not understood.
 */
notes: Array<string>, };

export type SkillPatch = { 
/**
 * Text that the file holds exactly once.
 */
old_text: string, new_text: string, 
/**
 * Replace it wherever it occurs.
 */
all?: boolean, };

/**
 * Where a skill came from.
 */
export type SkillProvenance = { 
/**
 * Null unless a lock file lists it.
 */
installed: InstalledFrom | null, 
/**
 * An unedited copy of a skill that ships with Skillwire.
 */
bundled: boolean, };

export type SkillRename = { name: string, 
/**
 * Also point what uses the skill to its new name, in the same change.
 */
relink?: boolean, };

export type SkillReport = { 
/**
 * The id that the text gives the skill. Null when the text does not load.
 */
id: string | null, 
/**
 * Where it would be saved.
 */
path: string, diagnostics: Array<Diagnostic>, };

export type SkillStatus = "ready" | "stale" | "disabled" | "unavailable";

/**
 * The runs that a skill took part in.
 */
export type SkillUsage = { runs: number, failures: number, 
/**
 * Of those runs as a whole.
 */
tokens: number, last_used: number | null, 
/**
 * Of its own model calls, also those of runs that were deleted.
 */
spending: Spending, };

export type Snapshot = { status: Status, skills: Array<SkillInfo>, diagnostics: Array<Diagnostic>, tests: Array<RoutingTests>, agents?: Array<AgentInfo>, commands: Array<CommandInfo>, pipelines: Array<PipelineInfo>, tools: Array<ToolInfo>, channels: Array<ChannelInfo>, progress: Array<Progress>, approvals: Array<Approval>, 
/**
 * The runs that are running or waiting and, with `since`, those that ended meanwhile. An event that is
 * in here may also follow as a frame: skip any whose `n` is below the number of events held.
 */
runs: Array<RunDetail>, };

/**
 * What was spent on one day, skill, model or schedule.
 */
export type Spending = { 
/**
 * A day is `2026-03-01`, in UTC. Empty for the calls that had no skill.
 */
name: string, usage: Usage, 
/**
 * The cost of those of the tokens whose price is known.
 */
known_cost_usd: number, };

export type SpendingReport = { 
/**
 * Every day that was asked for, oldest first.
 */
days: Array<Spending>, 
/**
 * These three are for the same days, the dearest first.
 */
skills: Array<Spending>, models: Array<Spending>, schedules: Array<Spending>, 
/**
 * `limits.usd_per_day`.
 */
usd_per_day: number | null, };

/**
 * One node. It has exactly one of `skill`, `tool`, `pipeline`, `branch`, `join`, `approval`, `from` and `to`.
 *
 * Templates may name `{{message}}`, `{{input}}` (what the edges bring) and `{{ID}}` for an earlier stage;
 * `{{ID.field}}` reads a field of JSON. Under `for_each` there are also `{{item}}` and `{{index}}`.
 * `{{files:NAME}}` gives the paths of the files that come with `message`, `input` or a stage's output.
 */
export type Stage = { id: string, 
/**
 * Runs this skill.
 */
skill?: string, 
/**
 * Calls this tool with `args`, and no model.
 */
tool?: string, 
/**
 * Runs another pipeline.
 */
pipeline?: string, 
/**
 * Passes its input on through one of several ways out.
 */
branch?: Branch, 
/**
 * Gathers the outputs of the stages before it.
 */
join?: JoinFormat, 
/**
 * Asks a person this about the input. A rejection leaves through `ID.rejected`.
 */
approval?: string, 
/**
 * An input: passes the message on when it came from this channel, `webhook`, `schedule` or `any`.
 */
from?: string, 
/**
 * An output: sends its input to this channel. `reply` is the channel that the message came from.
 */
to?: string, 
/**
 * The edges in: `ID`, or `ID.WAY` for a branch's label, `rejected` or `error`. The stage runs once all
 * of them are settled and at least one was taken. With none, it gets the message.
 */
after?: Array<string>, 
/**
 * Nothing leads to the stage, not even the message, so it is skipped. The editor sets this on a stage
 * that loses its last edge.
 */
unwired?: boolean, 
/**
 * A template for the input.
 */
input?: string, 
/**
 * The tool's arguments. Each string in them is a template.
 */
args?: JsonValue, 
/**
 * Runs the skill, tool or pipeline once for each item of the input, and gives a JSON list.
 */
for_each?: ForEach, 
/**
 * Runs the skill, tool or pipeline again on its own output.
 */
loop?: Loop, 
/**
 * The most that the stage may use.
 */
tools?: Array<string>, model?: string, 
/**
 * Seconds allowed for each attempt.
 */
timeout?: number, 
/**
 * Further attempts after a failure.
 */
retries?: number, 
/**
 * Hand on a reply that stopped at the model's limit of tokens. Without this, the stage fails.
 */
allow_truncated?: boolean, 
/**
 * A JSON Schema that the output must satisfy.
 */
schema?: JsonValue, };

export type StageGrant = { tools: Array<string>, missing_tools: Array<MissingTool>, };

export type StageOrigin = { 
/**
 * The `hash` of a version of a pipeline, present or in the history.
 */
hash: string, 
/**
 * The stage's id in that version.
 */
id: string, };

/**
 * A pipeline's tool stage, as it is written.
 */
export type StageVersion = { pipeline: string, stage: string, 
/**
 * It changes with the stage's tool, its arguments and its inputs.
 */
hash: string, };

/**
 * An approval that outlasts its call.
 */
export type StandingApproval = { id: string, tool: string, 
/**
 * Set when it holds whenever this skill is active.
 */
skill: string | null, 
/**
 * Set when it holds for one tool stage, until that is edited.
 */
stage?: StageVersion, 
/**
 * Set when it holds for one conversation.
 */
conversation: string | null, created_at: number, };

export type StandingApprovalList = { standing: Array<StandingApproval>, };

export type StateEvent = { "type": "snapshot" } & Snapshot | { "type": "skill.added", id: string, skill: SkillInfo, } | { "type": "skill.modified", id: string, skill: SkillInfo, } | { "type": "skill.removed", id: string, } | { "type": "skill.error", path: string, id: string | null, line: number | null, message: string, } | { "type": "skill.status", id: string, skill: SkillInfo, } | { "type": "skill.tested", id: string, tests: RoutingTests, } | { "type": "diagnostics", path: string, diagnostics: Array<Diagnostic>, } | { "type": "pipeline.changed", id: string, pipeline: PipelineInfo, } | { "type": "pipeline.removed", id: string, } | { "type": "journal.added", entry: JournalEntry, } | { "type": "agents", agents: Array<AgentInfo>, } | { "type": "commands", commands: Array<CommandInfo>, } | { "type": "tools", tools: Array<ToolInfo>, } | { "type": "channels", channels: Array<ChannelInfo>, } | { "type": "schedules.changed" } | { "type": "directives.changed" } | { "type": "people.changed" } | { "type": "process.changed", process: ProcessInfo, } | { "type": "status", status: Status, } | { "type": "progress", progress: Progress, } | { "type": "conversation.changed", conversation: Conversation, } | { "type": "conversation.removed", id: string, } | { "type": "run.undone", run: string, };

export type Status = { skills: number, index: IndexState, version: string, 
/**
 * The default model, as `provider:name`.
 */
model: string, 
/**
 * No model is configured, and the tiny starter model answers.
 */
starter: boolean, permissions: Tier, workspace: string, 
/**
 * The folder for the user's own skills.
 */
skills_dir: string, };

export type StayingSkill = { 
/**
 * The skill that answered the last turn, if it stays for the next message.
 */
skill: string | null, };

/**
 * A step's name, which is the same whenever the run is resumed: `1` and `2` in a chain, the stage's id in a
 * pipeline, and `parent/child` for an item, a round, a sub-pipeline's stage or a hand-off.
 */
export type StepPath = string;

export type StepSetup = { model: string, 
/**
 * SHA-256 of the system prompt. The run's export has its text.
 */
prompt: string, 
/**
 * SHA-256 of what goes just before the message: the shortlist, and loaded context and memory.
 */
preface?: string, 
/**
 * The grant: the only tools that are shown and dispatched.
 */
tools: Array<string>, withheld: Array<Withheld>, 
/**
 * Present when an active skill has a context or memory strategy.
 */
loaded?: Array<Loaded>, worker?: Worker, 
/**
 * Its last reply is the run's output as it stands, so it can be passed on while it streams.
 */
streams_output?: boolean, };

export type StepStatus = "done" | "failed" | "skipped" | "reused";

/**
 * It stands for all that was said before a mark, and for any earlier summary.
 */
export type Summary = { before: Mark, 
/**
 * The model's own account. Empty if none was written.
 */
text: string, 
/**
 * The user's messages, copied and perhaps shortened.
 */
requests: Array<string>, 
/**
 * The calls with effects, from the log.
 */
effects: Array<string>, 
/**
 * Local files had been read by then, so the guard on fetching holds.
 */
has_read_files: boolean, };

export type Table = { name: string, rows: Array<Array<string>>, };

/**
 * How much a model may do without asking.
 */
export type Tier = "restricted" | "supervised" | "autonomous";

export type TokenInfo = { name: string, scopes: Array<Scope>, created_at: number, };

export type TokenList = { tokens: Array<TokenInfo>, };

/**
 * A call that a model asked for.
 */
export type ToolCall = { id: string, name: string, 
/**
 * As the model wrote them, which need not be valid JSON.
 */
arguments: string, 
/**
 * Fields that the provider wants back with the call. Only the provider reads them.
 */
echo?: JsonValue, };

export type ToolInfo = { 
/**
 * The name that the model calls.
 */
name: string, description: string, 
/**
 * `filesystem`, `web`, `code_execution`, `agent` or `mcp:NAME`.
 */
group: string, effects: boolean, 
/**
 * Why the tool cannot be used now, and how to connect it.
 */
unavailable: string | null, 
/**
 * JSON Schema of the arguments.
 */
parameters: JsonValue, };

/**
 * What a user command lets its run use. Names are as written.
 */
export type ToolLimits = { 
/**
 * A tool must be on every one of these lists.
 */
allowed: Array<Array<string>>, denied: Array<string>, 
/**
 * The most rounds of tool calls in each step.
 */
rounds?: number, };

export type ToolList = { tools: Array<ToolInfo>, };

/**
 * A tool as the model is shown it.
 */
export type ToolSpec = { name: string, description: string, 
/**
 * JSON Schema of the arguments.
 */
parameters: JsonValue, };

export type UndoRequest = { 
/**
 * Without it, all of the run's changes.
 */
paths?: Array<string>, };

export type UndoableChange = { 
/**
 * What was there before, if that was a file and a copy is kept.
 */
before?: FileInfo, undone: boolean, 
/**
 * Why it can never be undone.
 */
obstacle?: string, 
/**
 * A folder's ends in `/`.
 */
path: string, kind: ChangeKind, 
/**
 * What the run left there, if that is a file and a copy is kept.
 */
file?: FileInfo, };

export type Usage = { 
/**
 * All of them, also those that went through the provider's cache.
 */
input_tokens: number, output_tokens: number, 
/**
 * The input tokens that were read from that cache.
 */
cached_input_tokens?: number, 
/**
 * The input tokens that were written to it, where the provider bills that.
 */
cache_write_tokens?: number, 
/**
 * In US dollars. Null when the price of any of the tokens is unknown.
 */
cost_usd?: number | null, };

export type Verdict = "approve" | "deny";

export type WebhookInfo = { name: string, 
/**
 * What to POST to, such as `/hooks/deploy`.
 */
path: string, pipeline: string, agent: string, 
/**
 * Where the result goes.
 */
channel: string | null, 
/**
 * The run that its latest call started.
 */
last: Run | null, problem: string | null, };

export type WebhookList = { webhooks: Array<WebhookInfo>, };

/**
 * What filled the model's window in one request, in estimated tokens.
 */
export type WindowUse = { size: number, instructions: number, tools: number, 
/**
 * The shortlist of skills, and loaded context and memory.
 */
context: number, messages: number, 
/**
 * Tool calls and their results.
 */
calls: number, };

/**
 * Tools kept from a step for one reason.
 */
export type Withheld = { reason: string, tools: Array<string>, };

/**
 * Marks a step as one of several that share a task. It is named `PARENT/CALL.NUMBER`.
 */
export type Worker = { 
/**
 * The id of the parent's `run_workers` call.
 */
call: string, 
/**
 * From 1.
 */
number: number, 
/**
 * How many workers the call has.
 */
of: number, role: string | null, picked_by: PickedBy, };
