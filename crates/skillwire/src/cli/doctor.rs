//! `skillwire doctor`: tries each part for real, and says how to mend those that fail.

use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures_util::future::join_all;
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::json;
use skillwire_common::HomeLayout;
use skillwire_engine::host_tools;
use skillwire_models::{Models, ProviderKind};
use skillwire_protocol::{Severity, Tier};
use skillwire_registry::Registry;
use skillwire_tools::{GrantRequest, Toolbox, Toolset};

use super::render::count;
use crate::{config_editor, terminal};
use skillwire_app::traces::Collector;
use skillwire_app::{Environment, Flags};
use skillwire_app::{config, home, roots};

/// A local server may have to load the model first.
const MODEL_PATIENCE: Duration = Duration::from_secs(120);

#[derive(clap::Args)]
pub struct Args {
    /// Print the findings as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Ok,
    /// It works, but less well than it could.
    Warning,
    Fault,
}

#[derive(Serialize)]
struct Finding {
    check: String,
    status: Status,
    /// For a warning or a fault, the cause and then how to mend it.
    message: String,
}

fn finding(check: &str, status: Status, message: impl ToString) -> Finding {
    Finding { check: check.into(), status, message: skillwire_app::secrets::hide(message.to_string()) }
}

fn outcome(check: &str, result: Result<String, impl ToString>) -> Finding {
    match result {
        Ok(message) => finding(check, Status::Ok, message),
        Err(cause) => finding(check, Status::Fault, cause),
    }
}

pub async fn execute(flags: &Flags, args: Args) -> Result<ExitCode> {
    let findings = examine(flags).await?;
    let faults = findings.iter().filter(|finding| finding.status == Status::Fault).count();
    if args.json {
        terminal::print_json(&json!({ "faults": faults, "checks": findings }))?;
    } else {
        for Finding { check, status, message } in findings {
            let mark = match status {
                Status::Ok => "ok",
                Status::Warning => "warning",
                Status::Fault => "FAULT",
            };
            terminal::print(&(format!("{mark:8}{check}: {message}").replace('\n', " ") + "\n"));
        }
        terminal::print(&format!("\n{}\n", count(faults, "fault")));
    }
    Ok(if faults == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn examine(flags: &Flags) -> Result<Vec<Finding>> {
    let home = match Environment::prepare_home(flags) {
        Ok(home) => home,
        Err(error) => return Ok(vec![finding("home", Status::Fault, format!("{error:#}"))]),
    };
    let path = home.join(HomeLayout::CONFIG);
    let mut findings = vec![check_home(&home)];
    let environment = match super::check::configure(&path, &home, flags) {
        Ok((environment, _)) => environment,
        Err(problem) => {
            let message = format!("{} (the other checks need it)", config::sentence(&problem));
            findings.push(finding("configuration", Status::Fault, message));
            return Ok(findings);
        }
    };
    findings.push(finding("configuration", Status::Ok, path.display()));
    if !environment.workspace.is_dir() {
        let message =
            format!("{} is not a folder. Make it, or change `workspace`", environment.workspace.display());
        findings.push(finding("workspace", Status::Fault, message));
    }
    findings.extend(check_skills(&environment)?);
    let (database, models, tools, bots, traces) = tokio::join!(
        check_database(&environment),
        check_models(&environment),
        check_tools(&environment),
        check_bots(&environment),
        check_traces(&environment)
    );
    findings.extend([database].into_iter().chain(models?).chain(tools?).chain(bots).chain(traces));
    Ok(findings)
}

fn check_home(home: &std::path::Path) -> Finding {
    for folder in [HomeLayout::DATABASE, HomeLayout::LOGS, HomeLayout::SKILLS].map(|name| home.join(name)) {
        if let Err(error) = tempfile::tempfile_in(&folder).and_then(|mut file| file.write_all(&[0; 64 << 10]))
        {
            let fix = "Make room on the disk, and let this user write there";
            return finding(
                "home",
                Status::Fault,
                format!("cannot write in {}: {error}. {fix}", folder.display()),
            );
        }
    }
    if let Err(error) = home::token(home) {
        return finding("home", Status::Fault, format!("{error:#}"));
    }
    #[cfg(unix)]
    if home.metadata().is_ok_and(|home| std::os::unix::fs::MetadataExt::mode(&home) & 0o077 != 0) {
        let message = format!("other users can enter it. Run `chmod 700 {}`", home.display());
        return finding("home", Status::Warning, message);
    }
    finding("home", Status::Ok, home.display())
}

fn check_skills(environment: &Environment) -> Result<[Finding; 2]> {
    let registry = Registry::start(roots::sources(environment), drop)?;
    let catalog = registry.catalog();
    let errors = catalog.diagnostics.values().flatten().filter(|it| it.severity == Severity::Error).count();
    let loaded = format!("{} loaded", catalog.skills.len());
    let skills = match errors {
        0 => finding("skills", Status::Ok, loaded),
        _ => finding(
            "skills",
            Status::Warning,
            format!("{loaded}, with {}. Run `skillwire check`", count(errors, "error")),
        ),
    };
    let watcher = if registry.started_watching() {
        finding("watcher", Status::Ok, "the system reports changes to files")
    } else {
        let message = "the system has no watches left, so edits take longer to show. On Linux, raise \
                       fs.inotify.max_user_watches and fs.inotify.max_user_instances";
        finding("watcher", Status::Warning, message)
    };
    Ok([skills, watcher])
}

async fn check_database(environment: &Environment) -> Finding {
    let found = skillwire_store::inspect(
        &environment.home.join(HomeLayout::DATABASE),
        environment.config.database_url.as_deref(),
    )
    .await;
    let described = found.map_err(|error| error.to_string()).and_then(|found| {
        let Some(database) = found else { return Ok("SQLite, to be made at the first start".into()) };
        match database.damage {
            Some(damage) => Err(format!("the file is damaged: {damage}. Use `skillwire restore`")),
            None if database.outdated => Ok(format!("{}, to be updated at the next start", database.product)),
            None => Ok(database.product),
        }
    });
    outcome("database", described)
}

/// Asks every model that the configuration names, and each other provider's usual one.
async fn check_models(environment: &Environment) -> Result<Vec<Finding>> {
    let config = &environment.config;
    let models = Models::new(environment.models_config(), Arc::new(drop))?;
    let agents = config.agents.values().filter_map(|agent| agent.model.as_deref());
    let named = config.model_aliases.keys().map(String::as_str).chain(agents).map(Some);
    let mut findings = Vec::new();
    let mut chosen = IndexMap::new();
    let mut choose = |name: Option<&str>| match models.resolve(name) {
        Ok(model) => Some(chosen.entry(model.name().to_owned()).or_insert(model).name().to_owned()),
        Err(error) => {
            findings.push(finding(&format!("model {}", name.unwrap_or_default()), Status::Fault, error));
            None
        }
    };
    let covered: Vec<String> = [None].into_iter().chain(named).filter_map(&mut choose).collect();
    for usual in config.providers.keys().map(|provider| format!("{provider}:")) {
        if !covered.iter().any(|name| name.starts_with(&usual)) {
            choose(Some(&usual));
        }
    }
    let is_starter = models.is_starter();
    let checks = chosen.iter().map(async |(name, model)| {
        let check = format!("model {name}");
        let provider = name.split(':').next().unwrap_or_default();
        let kind = config.providers.get(provider).and_then(|provider| provider.kind);
        if is_starter {
            let message = "none is configured, so the tiny starter model answers. Set `model` in config.yaml";
            finding(&check, Status::Warning, message)
        } else if kind.map_or(provider == "builtin", |kind| kind == ProviderKind::Builtin) {
            finding(&check, Status::Ok, "not tried, since that may download it")
        } else {
            let answer = match tokio::time::timeout(MODEL_PATIENCE, config_editor::say_hello(model)).await {
                Ok(reply) => reply.map(|()| "it answers".into()).map_err(|error| error.to_string()),
                Err(_) => {
                    Err(format!("{} did not answer in {} seconds", model.name(), MODEL_PATIENCE.as_secs()))
                }
            };
            outcome(&check, answer)
        }
    });
    findings.extend(join_all(checks).await);
    Ok(findings)
}

async fn check_tools(environment: &Environment) -> Result<Vec<Finding>> {
    let toolbox = Toolbox::start(environment.tools_config(), environment.places(), host_tools())?;
    toolbox.settled().await;
    let tools = toolbox.tools();
    let infos = tools.infos();
    let mut findings = vec![check_sandbox(&tools).await];
    for (name, _) in environment.config.mcp_servers.iter().filter(|(_, server)| !server.disabled) {
        let own: Vec<_> = infos.iter().filter(|tool| tool.group.strip_prefix("mcp:") == Some(name)).collect();
        // Until a server has connected, one stand-in with its group's name holds its place.
        let absent =
            own.iter().find(|tool| tool.name == tool.group).and_then(|tool| tool.unavailable.as_ref());
        findings.push(outcome(&format!("mcp {name}"), absent.map_or(Ok(count(own.len(), "tool")), Err)));
    }
    toolbox.shutdown().await;
    Ok(findings)
}

async fn check_sandbox(tools: &Toolset) -> Finding {
    let command = tools.infos().into_iter().find(|tool| tool.name == "run_command");
    if let Some(reason) = command.and_then(|tool| tool.unavailable) {
        return finding("sandbox", Status::Warning, format!("skills cannot run commands. {reason}"));
    }
    if let Some(reason) = skillwire_tools::why_no_sandbox() {
        let text = format!(
            "there is none here: {reason}. Each command waits for your approval, and has all of your rights"
        );
        return finding("sandbox", Status::Warning, text);
    }
    let attempt = async {
        let grant = tools.grant(&GrantRequest { tier: Tier::Autonomous, ..GrantRequest::default() });
        let grant = grant.map_err(|error| error.to_string())?;
        let call = grant.prepare("run_command", r#"{"command":"true"}"#);
        let output = call.map_err(|rejection| rejection.to_string())?.run().await;
        output.into_result().map(|_| "a command ran in it".into())
    };
    let fix = "Check the paths under `sandbox`, and that a shell is on the PATH";
    outcome(
        "sandbox",
        attempt.await.map_err(|cause: String| format!("{}. {fix}", cause.trim_end_matches(['.', '\n']))),
    )
}

async fn check_bots(environment: &Environment) -> Vec<Finding> {
    let checks = environment.config.channels.iter().map(async |(name, channel)| {
        let account = channel.try_token(name).await.map(|account| format!("the token is that of {account}"));
        outcome(
            &format!("channel {name}"),
            account.map_err(|cause| format!("{cause}. Check `channels.{name}`")),
        )
    });
    join_all(checks).await
}

async fn check_traces(environment: &Environment) -> Option<Finding> {
    let config = environment.config.traces.as_ref()?;
    let sent: Result<()> = async { Ok(Collector::new(config)?.check().await?) }.await;
    let fix = "Check `traces`. The collector must take OTLP as JSON over HTTP, usually on port 4318";
    Some(outcome(
        "traces",
        sent.map(|()| "the collector answers".into()).map_err(|error| format!("{error:#}. {fix}")),
    ))
}
