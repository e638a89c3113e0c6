//! The tools that MCP clients get. None of them answers an approval.

use std::time::Duration;

use rmcp::model::*;
use serde::Deserialize;
use serde_json::{Value, json};
use skillwire_catalog::Entry;
use skillwire_engine::{EngineError, Managed};
use skillwire_protocol::{Origin, Run, RunRequest, RunStatus, ToolInfo};
use skillwire_state::{DEFAULT_AGENT, StateSnapshot};

use super::files::{self, Attachment};
use super::{Answer, Request, Session, caller};
use crate::Caller;
use crate::caller::Need;
use crate::error::Failure;
use crate::inline_files::{self, GivenFile};

/// Clients give up on a call after a minute.
const LONGEST_WAIT: Duration = Duration::from_secs(45);

const POLL_EVERY: Duration = Duration::from_millis(100);

/// A result goes into the context of the client's model.
const MOST_LISTED_FILES: usize = 100;

/// The server's own tools. The management tools come from the engine.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Call {
    FindSkills {
        query: String,
        limit: Option<usize>,
    },
    ActivateSkill {
        name: String,
    },
    ReadSkillFile {
        path: String,
        skill: Option<String>,
        offset: Option<u64>,
        limit: Option<u64>,
        column: Option<u64>,
    },
    ListPipelines {},
    RunSkill {
        name: String,
        message: String,
        conversation: Option<String>,
        files: Option<Vec<Attachment>>,
    },
    RunPipeline {
        name: String,
        message: String,
        files: Option<Vec<Attachment>>,
    },
    GetRun {
        id: String,
        wait_seconds: Option<u64>,
    },
}

struct Offer {
    tool: Tool,
    /// Any one of them will do.
    scopes: &'static [Need],
}

fn offer(
    name: String,
    description: String,
    schema: Value,
    scopes: &'static [Need],
    only_reads: bool,
) -> Offer {
    let schema = if let Value::Object(schema) = schema { schema } else { JsonObject::new() };
    Offer {
        tool: Tool::new(name, description, schema).annotate(ToolAnnotations::new().read_only(only_reads)),
        scopes,
    }
}

fn own_tools() -> [Offer; 7] {
    let tool =
        |name: &str, scopes: &'static [Need], description: &str, properties: Value, required: &[&str]| {
            let schema = json!({ "type": "object", "properties": properties, "required": required });
            offer(name.into(), description.into(), schema, scopes, scopes != [Need::Chat])
        };
    let text = |description: &str| json!({ "type": "string", "description": description });
    let number = |description: &str| json!({ "type": "integer", "description": description });
    let skill = text("The skill's name");
    let message = text("The whole task");
    let files = files::attachments_schema();
    [
        tool(
            "find_skills",
            &[Need::Read],
            "Search the user's skills for those that fit a task, best first.",
            json!({ "query": text("The task"), "limit": { "type": "integer" } }),
            &["query"],
        ),
        tool(
            "activate_skill",
            &[Need::Read],
            "Get a skill's instructions, to follow them yourself.",
            json!({ "name": skill }),
            &["name"],
        ),
        tool(
            "read_skill_file",
            &[Need::Read],
            "Read a file, or list a folder, that comes with a skill.",
            json!({
                "skill": skill,
                "path": text("From the skill's directory, which is ."),
                "offset": number("First line to read, from 1"),
                "limit": number("Most lines to read"),
                "column": number("First character to read in that line, from 1"),
            }),
            &["path"],
        ),
        tool("list_pipelines", &[Need::Read], "List the user's pipelines of skills.", json!({}), &[]),
        tool(
            "run_skill",
            &[Need::Chat],
            "Have Skillwire carry out a task with a skill, using its own model and tools.",
            json!({ "name": skill, "message": message, "files": files, "conversation": text("Any id. Runs with the same one share their history") }),
            &["name", "message"],
        ),
        tool(
            "run_pipeline",
            &[Need::Chat],
            "Have Skillwire run a pipeline on a message.",
            json!({ "name": text("The pipeline's name"), "message": message, "files": files }),
            &["name", "message"],
        ),
        tool(
            "get_run",
            &[Need::Read, Need::Chat, Need::Manage],
            "Get the result of a run or change that was still running or waiting for approval. It waits for the end.",
            json!({ "id": text("The run's id"), "wait_seconds": { "type": "integer", "description": "At most 45, the default" } }),
            &["id"],
        ),
    ]
}

fn management(ToolInfo { name, description, effects, parameters, .. }: ToolInfo) -> Offer {
    offer(name, description, parameters, if effects { &[Need::Manage] } else { &[Need::Read] }, !effects)
}

pub fn list(snapshot: &StateSnapshot, caller: &Caller) -> Vec<Tool> {
    let all = own_tools().into_iter().chain(snapshot.management_tools().into_iter().map(management));
    all.filter(|offer| offer.scopes.iter().any(|scope| caller.may(*scope))).map(|offer| offer.tool).collect()
}

/// A skill's instructions, and where its files are to be had.
pub fn activation(snapshot: &StateSnapshot, entry: &Entry) -> String {
    let mut text = snapshot.instructions(entry).trim_end().to_owned();
    if entry.bundles_files {
        text += &format!(
            "\n\nRead this skill's other files with read_skill_file and the skill {:?}.",
            entry.skill.id
        );
    }
    text
}

fn success(text: impl Into<String>) -> CallToolResult {
    CallToolResult::success(vec![ContentBlock::text(text)])
}

fn report(
    Run { id, status, output, error, files, .. }: Run,
    notices: &[String],
    request: &Request,
) -> CallToolResult {
    let later = format!("Call get_run with the id {id} for the result.");
    let (text, failed) = match (status, &output, &error) {
        (RunStatus::Done, output, _) => (output.clone().unwrap_or_default(), false),
        (RunStatus::Running, ..) => (format!("It is still running. {later}"), false),
        (RunStatus::Waiting, ..) => (
            format!(
                "Not done yet: it waits for the user's approval in Skillwire's page, so tell them. {later}"
            ),
            false,
        ),
        (_, _, error) => (error.clone().unwrap_or_else(|| "The run was cancelled.".into()), true),
    };
    let mut result = success(&text);
    result.is_error = Some(failed);
    let mut fields = json!({ "id": id, "status": status, "text": text });
    let listed = &files[..files.len().min(MOST_LISTED_FILES)];
    let mut notices = notices.to_vec();
    if listed.len() < files.len() {
        notices.push(format!(
            "These are {} of {} files. `GET /api/runs/{id}` lists all.",
            listed.len(),
            files.len()
        ));
    }
    if !notices.is_empty() {
        result.content.push(ContentBlock::text(notices.join("\n")));
        fields["notices"] = notices.into();
    }
    // Earlier versions of the protocol have no links.
    let has_links =
        request.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2025_06_18);
    let mut entries = Vec::new();
    for file in listed {
        let (uri, path) = (files::uri(&file.id), file.path.as_ref().unwrap_or(&file.name));
        result.content.push(if has_links {
            files::link(file)
        } else {
            ContentBlock::text(format!("{path}: {uri}"))
        });
        let mut entry = json!(file);
        entry["uri"] = uri.into();
        entries.push(entry);
    }
    if !entries.is_empty() {
        fields["files"] = entries.into();
    }
    result.structured_content = Some(fields);
    result
}

impl Session {
    pub(super) async fn call(
        &self,
        name: &str,
        arguments: Value,
        request: &Request,
    ) -> Answer<CallToolResult> {
        let own = own_tools().into_iter().find(|offer| offer.tool.name == name);
        let is_own = own.is_some();
        // A tool that the tier withholds is found too, so that the engine can say why.
        let managing = || {
            let mut tools = self.server.state.snapshot().tools.management().into_iter();
            tools.find(|tool| tool.name == name).map(management)
        };
        let offer = own.or_else(managing);
        let offer = offer
            .ok_or_else(|| ErrorData::invalid_params(format!("there is no tool named {name:?}"), None))?;
        let caller = caller(&request.extensions)?;
        let lacking: Option<Vec<String>> = offer.scopes.iter().map(|scope| caller.lacks(*scope)).collect();
        let outcome = match lacking {
            Some(causes) => Err(causes.join(" ")),
            None if is_own => match Call::deserialize(json!({ name: arguments })) {
                Ok(call) => self.call_own(call, caller, request).await,
                Err(error) => Err(format!("The arguments do not fit {name}: {error}")),
            },
            None => self.server.engine.manage(name, &arguments, caller.identity()).await.map(|managed| {
                match managed {
                    Managed::Text(text) => success(text),
                    Managed::Change(run) => report(*run, &[], request),
                }
            }),
        };
        Ok(outcome.unwrap_or_else(|cause| CallToolResult::error(vec![ContentBlock::text(cause)])))
    }

    async fn call_own(
        &self,
        call: Call,
        caller: &Caller,
        request: &Request,
    ) -> Result<CallToolResult, String> {
        let snapshot = self.server.state.snapshot();
        let choose = |name: &str| match snapshot.usable_skill(name)? {
            entry if entry.skill.auto => Ok(entry),
            entry => Err(format!("Only the user can start {}, with its prompt.", entry.skill.id)),
        };
        let run = match call {
            Call::FindSkills { query, limit } => {
                return Ok(success(snapshot.find_skills(DEFAULT_AGENT, &query, limit).await));
            }
            Call::ActivateSkill { name } => {
                let entry = choose(&name)?;
                *self.active.lock() = Some(entry.skill.id.clone());
                return Ok(success(activation(&snapshot, entry)));
            }
            Call::ReadSkillFile { path, skill, offset, limit, column } => {
                let skill = skill
                    .or_else(|| self.active.lock().clone())
                    .ok_or("Name the `skill` that has the file.")?;
                let arguments = json!({ "path": path, "offset": offset, "limit": limit, "column": column });
                return snapshot
                    .read_skill_file(snapshot.usable_skill(&skill)?, &arguments)
                    .await
                    .map(success);
            }
            Call::ListPipelines {} => {
                let lines = snapshot.pipelines.values().map(|pipeline| {
                    format!(
                        "- {}: {}\n",
                        pipeline.id,
                        pipeline.file.description.as_deref().unwrap_or_default()
                    )
                });
                return Ok(success(lines.collect::<String>()));
            }
            Call::RunSkill { name, message, conversation, files } => {
                let skill = Some(choose(&name)?.skill.id.clone());
                self.run(
                    RunRequest { message, skill, conversation, ..RunRequest::default() },
                    files,
                    caller,
                    request,
                )
                .await
            }
            Call::RunPipeline { name, message, files } => {
                self.run(
                    RunRequest { message, pipeline: Some(name), ..RunRequest::default() },
                    files,
                    caller,
                    request,
                )
                .await
            }
            Call::GetRun { id, wait_seconds } => {
                caller.reach_run(&self.server, &id).await.map_err(|error| error.to_string())?;
                let wait = self.wait_for_run(
                    &id,
                    wait_seconds.map_or(LONGEST_WAIT, Duration::from_secs).min(LONGEST_WAIT),
                );
                request
                    .ct
                    .run_until_cancelled(wait)
                    .await
                    .ok_or("The call was cancelled.")?
                    .map_err(Failure::from)
            }
        };
        let run = run.map_err(|failure| failure.body.error)?;
        let events =
            self.server.engine.follow(&run.id, None).await.map_err(|error| error.to_string())?.events;
        Ok(report(run, &skillwire_engine::notices(&events), request))
    }

    /// A run that a client started, once it has ended or the time is up. Any process may be executing it.
    async fn wait_for_run(&self, id: &str, wait: Duration) -> Result<Run, EngineError> {
        let began = std::time::Instant::now();
        loop {
            let run = self.server.store.run(id).await?.filter(|run| run.channel == Origin::Mcp);
            let run = run.ok_or_else(|| EngineError::not_found("run", id))?;
            if !matches!(run.status, RunStatus::Running | RunStatus::Waiting) || began.elapsed() >= wait {
                return Ok(run);
            }
            tokio::time::sleep(POLL_EVERY).await;
        }
    }

    async fn run(
        &self,
        run: RunRequest,
        files: Option<Vec<Attachment>>,
        caller: &Caller,
        request: &Request,
    ) -> Result<Run, Failure> {
        let engine = &self.server.engine;
        // The prefix keeps a client out of the user's conversations, and their standing approvals.
        let conversation = run.conversation.map(|id| format!("{}:{id}", Origin::Mcp));
        let given: Result<_, _> = files.into_iter().flatten().map(GivenFile::try_from).collect();
        let given = given.map_err(|cause| EngineError::Invalid(cause.into()))?;
        let files = Some(inline_files::store(&self.server, caller, given).await?);
        let run = RunRequest { channel: Some(Origin::Mcp), conversation, files, ..run };
        let started = engine.start(caller.admit(&self.server, run).await?, None).await?;
        let run = tokio::select! {
            run = started.stopped() => run,
            () = tokio::time::sleep(LONGEST_WAIT) => started.accepted().await,
            () = request.ct.cancelled() => engine.cancel(started.id()).await,
        };
        Ok(run?)
    }
}
