//! The tools of one moment.

use std::sync::Arc;

use indexmap::IndexMap;
use skillwire_catalog::Entry;
use skillwire_protocol::{MissingTool, ToolInfo};

use crate::files::{Jail, Workspace};
use crate::grant::{Grant, GrantRequest};
use crate::names::{Limit, Selector};
use crate::tool::{HostTool, Tool};
use crate::{Environments, GrantError, Places, SkillKeys, ToolsConfig, ToolsError, files, mcp, sandbox, web};

#[derive(Clone)]
pub struct Toolset {
    pub(crate) tools: Arc<[Tool]>,
    pub(crate) disabled: Arc<[String]>,
    jail: Arc<Jail>,
    pub(crate) skill_keys: SkillKeys,
    /// The names under `sandbox.env`.
    pub(crate) shared_variables: Arc<[String]>,
    environments: Arc<Environments>,
    sandbox_terms: Arc<str>,
}

impl Toolset {
    /// Starts nothing. Configured MCP servers count as present.
    pub fn offline(config: ToolsConfig, places: Places, host: Vec<HostTool>) -> Result<Self, ToolsError> {
        let environments = Arc::new(Environments::new(&places));
        let jail = Arc::new(Jail::new(&config.filesystem, places)?);
        let mut tools = files::tools(&jail);
        tools.extend(web::tools(&config.web)?);
        tools.extend(sandbox::tools(&config.sandbox, &jail, &environments)?);
        tools.extend(host.into_iter().map(Tool::from));
        for (name, server) in &config.mcp_servers {
            mcp::validate(name, server)?;
            tools.push(mcp::stand_in(name, server));
        }

        for written in &config.disabled {
            let selector = Selector::parse(written);
            let might_exist = selector.is_built_in() || !config.mcp_servers.is_empty();
            if !might_exist && !tools.iter().any(|tool| selector.names(tool)) {
                return Err(ToolsError::UnknownTool(written.clone()));
            }
        }
        Ok(Self {
            tools: Arc::default(),
            disabled: config.disabled.into(),
            jail,
            environments,
            sandbox_terms: sandbox::terms(&config.sandbox).into(),
            skill_keys: SkillKeys::default(),
            shared_variables: config.sandbox.env.keys().cloned().collect(),
        }
        .with(tools))
    }

    /// Puts the tools of running servers in the place of their stand-ins.
    pub(crate) fn with_servers(&self, servers: &IndexMap<String, mcp::Server>) -> Self {
        let tools = self.tools.iter().flat_map(|tool| {
            let server = tool.origin.as_ref().and_then(|origin| servers.get(&origin.server));
            server.map_or_else(|| vec![tool.clone()], mcp::Server::tools)
        });
        self.with(tools.collect())
    }

    fn with(&self, mut tools: Vec<Tool>) -> Self {
        for written in self.disabled.iter() {
            let selector = Selector::parse(written);
            // A stand-in answers to the name of any one tool, which must not turn its whole server off.
            for tool in tools.iter_mut().filter(|tool| !tool.stands_in() && selector.denies(tool)) {
                tool.unavailable =
                    Some(format!("config.yaml turns off `{written}`. Remove it from that list."));
            }
        }
        Self { tools: tools.into(), ..self.clone() }
    }

    pub fn skill_keys(&self) -> &SkillKeys {
        &self.skill_keys
    }

    /// Some MCP server has not finished starting.
    pub fn is_starting(&self) -> bool {
        self.tools.iter().any(Tool::is_starting)
    }

    /// One of these names gives no tool now, and may belong to such a server.
    pub fn awaits(&self, names: &[String]) -> bool {
        let may_come = |name: &String| {
            let selector = Selector::among(name, &self.tools);
            let mut named = self.tools.iter().filter(|tool| selector.names(tool)).peekable();
            match named.peek() {
                Some(_) => named.any(Tool::is_starting),
                // A tool's own name, written without its server's, could be any server's.
                None => selector.mcp_part().is_none() && !selector.is_built_in() && self.is_starting(),
            }
        };
        names.iter().any(|name| self.why_missing(name).is_some() && may_come(name))
    }

    pub fn infos(&self) -> Vec<ToolInfo> {
        self.describe(|_| true)
    }

    /// The tools that manage skills.
    pub fn management(&self) -> Vec<ToolInfo> {
        self.describe(|tool| tool.facts.reach == crate::Reach::Management)
    }

    fn describe(&self, wanted: fn(&&Tool) -> bool) -> Vec<ToolInfo> {
        let info = |tool: &Tool| ToolInfo {
            name: tool.spec.name.clone(),
            description: tool.spec.description.clone(),
            group: tool.group.clone(),
            effects: tool.facts.effects,
            unavailable: tool.unavailable.clone(),
            parameters: tool.spec.parameters.clone(),
        };
        self.tools.iter().filter(wanted).map(info).collect()
    }

    /// The entries of a tool list that give no available tool.
    pub fn missing(&self, names: &[String]) -> Vec<MissingTool> {
        let missing =
            |name: &String| Some(MissingTool { name: name.clone(), reason: self.why_missing(name)? });
        // `mcp:*` takes whatever servers there are, and lacks nothing if there are none.
        names
            .iter()
            .filter(|name| Selector::parse(name).mcp_part() != Some("*"))
            .filter_map(missing)
            .collect()
    }

    /// The own name of the one tool that `name` means.
    pub fn resolve(&self, name: &str) -> Option<&str> {
        let selector = Selector::among(name, &self.tools);
        let mut named = self.tools.iter().filter(|tool| selector.names(tool));
        let only = named.next().filter(|_| named.next().is_none());
        self.tools.iter().find(|tool| tool.name() == name).or(only).map(Tool::name)
    }

    /// Whether denying `name` is known to take nothing away. A server that has not listed its tools may have it.
    pub fn denies_nothing(&self, name: &str) -> bool {
        let selector = Selector::parse(name);
        let might_have = |tool: &Tool| tool.stands_in() && selector.mcp_part().is_none();
        !selector.is_built_in() && !self.tools.iter().any(|tool| selector.denies(tool) || might_have(tool))
    }

    fn why_missing(&self, name: &str) -> Option<String> {
        let selector = Selector::among(name, &self.tools);
        if matches!(selector.limit, Limit::NotUnderstood) {
            return Some("Skillwire does not understand this pattern, so it allows nothing. Only commands take one, as in Bash(git:*).".into());
        }
        let mut reason = None;
        for tool in self.tools.iter().filter(|tool| selector.names(tool)) {
            reason = Some(tool.unavailable.as_ref()?);
        }
        Some(reason.cloned().unwrap_or_else(|| {
            let cause = match selector.mcp_part() {
                Some(_) => "No configured MCP server has it",
                None => "Skillwire has no tool of this name",
            };
            format!("{cause}. Check the spelling, or add the server that has it under `mcp_servers` in config.yaml.")
        }))
    }

    /// It looks at the disk, so call it off the async runtime.
    pub fn workspace(&self) -> Workspace {
        Workspace::new(&self.jail)
    }

    /// What code may do, as a model is told.
    pub fn sandbox_terms(&self) -> &str {
        &self.sandbox_terms
    }

    pub fn environments(&self) -> &Environments {
        &self.environments
    }

    pub fn bundle(&self, directory: &std::path::Path) -> crate::Bundle {
        crate::Bundle::new(&self.jail, directory)
    }

    pub fn grant(&self, request: &GrantRequest) -> Result<Grant, GrantError> {
        let mut lists = request.command.into_iter().flat_map(|limits| &limits.allowed);
        if let Some(reasons) = lists.find_map(|tools| self.why_all_missing(tools)) {
            return Err(GrantError::NothingForCommand { reasons });
        }
        if let Some(Entry { skill, .. }) = request.skill {
            for list in skill.policy.allow.iter().filter(|list| list.must_match) {
                if let Some(reasons) = self.why_all_missing(&list.tools) {
                    return Err(GrantError::NothingMatches {
                        skill: skill.id.clone(),
                        key: list.key,
                        reasons,
                    });
                }
            }
        }
        Ok(Grant::new(self, request))
    }

    /// `None` when the list is empty, or gives some tool.
    fn why_all_missing(&self, names: &[String]) -> Option<String> {
        let reasons = names.iter().map(|name| Some(format!("{name}: {}", self.why_missing(name)?)));
        Some(reasons.collect::<Option<Vec<_>>>()?.join(" ")).filter(|_| !names.is_empty())
    }
}
