//! The one table from the tool names in use onto Skillwire's tools.

use crate::grant::CommandPattern;
use crate::tool::Tool;

pub const RUN_COMMAND: &str = "run_command";
pub const EXECUTE_CODE: &str = "execute_code";
pub const FIND_TOOLS: &str = "find_tools";
pub const READ_FILE: &str = "read_file";
pub const READ_PROCESS: &str = "read_process";
pub const STOP_PROCESS: &str = "stop_process";
pub const READ_RESULT: &str = "read_result";
pub const READ_SKILL_FILE: &str = "read_skill_file";

const FILE_TOOLS: &[&str] =
    &["read_file", "write_file", "edit_file", "delete_file", "list_directory", "search_files", "file_info"];

const SKILL_MANAGEMENT: &[&str] = &[
    "skill_get",
    "skill_history",
    "skill_create",
    "skill_update",
    "skill_patch",
    "skill_rename",
    "skill_delete",
    "skill_revert",
];

/// Takes a name in lower case and without separators.
fn table(key: &str) -> Option<&'static [&'static str]> {
    Some(match key {
        "filesystem" | "files" | "fs" => FILE_TOOLS,
        "web" => &["web_search", "web_fetch"],
        "codeexecution" | "codeinterpreter" => &[EXECUTE_CODE, RUN_COMMAND],
        "readfile" | "read" | "view" | "notebookread" | "readmanyfiles" => &["read_file"],
        "writefile" | "write" | "createfile" => &["write_file"],
        "editfile" | "edit" | "multiedit" | "notebookedit" | "replace" | "strreplace" | "applypatch" => {
            &["edit_file"]
        }
        "deletefile" => &["delete_file"],
        "listdirectory" | "ls" | "listdir" | "listfiles" => &["list_directory"],
        "searchfiles" | "grep" | "glob" | "searchfilecontent" => &["search_files"],
        "fileinfo" => &["file_info"],
        "websearch" | "googlewebsearch" => &["web_search"],
        "webfetch" | "fetchurl" => &["web_fetch"],
        "executecode" => &[EXECUTE_CODE],
        "runcommand" | "bash" | "shell" | "terminal" | "runshellcommand" => &[RUN_COMMAND],
        "readprocess" | "bashoutput" => &[READ_PROCESS],
        "stopprocess" | "killshell" | "killbash" => &[STOP_PROCESS],
        "todo" | "todowrite" | "todoread" | "writetodos" | "updateplan" => &["todo"],
        "askuser" | "askuserquestion" => &["ask_user"],
        "activateskill" | "skill" | "loadskill" => &["activate_skill"],
        "findskills" => &["find_skills"],
        "delegate" | "task" | "agent" | "spawnagent" => &["delegate"],
        "skillmanagement" => SKILL_MANAGEMENT,
        "readskillfile" => &[READ_SKILL_FILE],
        _ => return None,
    })
}

fn letters(name: &str) -> impl Iterator<Item = char> + '_ {
    name.chars().filter(|c| !matches!(c, '_' | '-' | ' ')).map(|c| c.to_ascii_lowercase())
}

/// Whatever the letter case and separators. A final `*` in `written` stands for any ending.
fn same(written: &str, name: &str) -> bool {
    match written.strip_suffix('*') {
        Some(start) => {
            let mut rest = letters(name);
            letters(start).all(|letter| rest.next() == Some(letter))
        }
        None => letters(written).eq(letters(name)),
    }
}

/// The entry of the table that a name misses by one letter, or by leaving out "file", as `Delete` does.
fn nearest(name: &str) -> Option<&'static [&'static str]> {
    let key: String = letters(name).collect();
    if !key.is_ascii() || !(4..=24).contains(&key.len()) {
        return None;
    }
    let slips = (0..=key.len()).flat_map(|at| {
        let (start, rest) = key.split_at(at);
        let dropped = rest.get(1..).map(|end| format!("{start}{end}"));
        let swapped = rest.get(2..).map(|end| format!("{start}{}{}{end}", &rest[1..2], &rest[..1]));
        ('a'..='z').map(move |letter| format!("{start}{letter}{rest}")).chain(dropped).chain(swapped)
    });
    [format!("{key}file")].into_iter().chain(slips).find_map(|slip| table(&slip))
}

/// One entry of a tool list.
pub struct Selector<'a> {
    name: &'a str,
    built_in: Option<&'static [&'static str]>,
    /// The built-in tools of this name are unavailable, and an MCP server or tool has the name too.
    means_mcp: bool,
    pub limit: Limit,
}

/// What stands in parentheses after a name.
pub enum Limit {
    None,
    Commands(CommandPattern),
    NotUnderstood,
}

impl<'a> Selector<'a> {
    pub fn parse(written: &'a str) -> Self {
        let (name, inside) = match written.trim().split_once('(') {
            Some((name, rest)) => (name.trim_end(), Some(rest.strip_suffix(')').map(str::trim))),
            None => (written.trim(), None),
        };
        let built_in = table(&letters(name).collect::<String>());
        let limit = match inside {
            None | Some(Some("*")) => Limit::None,
            Some(Some(pattern)) if built_in == Some(&[RUN_COMMAND]) => {
                CommandPattern::parse(pattern).map_or(Limit::NotUnderstood, Limit::Commands)
            }
            Some(_) => Limit::NotUnderstood,
        };
        Self { name, built_in, means_mcp: false, limit }
    }

    /// As `parse`, but an unavailable built-in tool does not hide an MCP server or tool of its name.
    pub fn among(written: &'a str, tools: &[Tool]) -> Self {
        let selector = Self::parse(written);
        let mut origins = tools.iter().filter_map(|tool| tool.origin.as_ref());
        let means_mcp = selector.is_built_in()
            && matches!(selector.limit, Limit::None)
            && tools.iter().all(|tool| tool.unavailable.is_some() || !selector.names(tool))
            && origins.any(|origin| selector.names_mcp(&origin.server, origin.tool.as_deref()));
        Self { means_mcp, ..selector }
    }

    /// What an entry of a list of denials stands for. One that names no tool would deny nothing, so it is taken for
    /// the built-in tools that its words nearly name.
    pub fn of_denial(written: &'a str, tools: &[Tool]) -> Vec<Self> {
        let whole = Self::among(written, tools);
        if whole.is_built_in() || whole.mcp_part().is_some() || tools.iter().any(|tool| whole.names(tool)) {
            return vec![whole];
        }
        let guess = |name: &'a str| {
            let built_in = table(&letters(name).collect::<String>()).or_else(|| nearest(name));
            Self { name, built_in, means_mcp: false, limit: Limit::None }
        };
        let name = whole.name;
        [whole, guess(name)].into_iter().chain(name.split_whitespace().map(guess)).collect()
    }

    /// Whether the entry names the tool, whatever its limit.
    pub fn names(&self, tool: &Tool) -> bool {
        match (self.built_in, &tool.origin) {
            (Some(names), _) if !self.means_mcp => names.contains(&tool.name()),
            (Some(_), None) => false,
            (None, None) => same(self.name, tool.name()) || same(self.name, &tool.group),
            (_, Some(origin)) => {
                self.name == tool.name() || self.names_mcp(&origin.server, origin.tool.as_deref())
            }
        }
    }

    pub fn allows(&self, tool: &Tool) -> bool {
        !matches!(self.limit, Limit::NotUnderstood) && self.names(tool)
    }

    /// A denial errs on the wide side: it also takes the other tools that would do the same thing.
    pub fn denies(&self, tool: &Tool) -> bool {
        let by_pattern = matches!(self.limit, Limit::Commands(_));
        if self.built_in == Some(&[RUN_COMMAND]) && tool.name() == EXECUTE_CODE {
            return by_pattern || !same(self.name, RUN_COMMAND);
        }
        let namesake = tool.origin.as_ref().and_then(|origin| origin.tool.as_deref());
        let is_built_in = self.built_in.is_some_and(|names| names.contains(&tool.name()));
        !by_pattern && (is_built_in || self.names(tool) || namesake.is_some_and(|name| same(self.name, name)))
    }

    pub fn is_built_in(&self) -> bool {
        self.built_in.is_some()
    }

    /// What follows `mcp:` or `mcp__`.
    pub fn mcp_part(&self) -> Option<&'a str> {
        let (start, rest) = self.name.split_at_checked(3)?;
        rest.strip_prefix(':')
            .or_else(|| rest.strip_prefix("__"))
            .filter(|_| start.eq_ignore_ascii_case("mcp"))
    }

    fn names_mcp(&self, server: &str, tool: Option<&str>) -> bool {
        let Some(part) = self.mcp_part() else {
            return same(self.name, server) || tool.is_some_and(|tool| same(self.name, tool));
        };
        match part.split_once("__").or_else(|| part.split_once([':', '/'])) {
            Some((named, wanted)) => same(named, server) && tool.is_none_or(|tool| same(wanted, tool)),
            None => same(part, server),
        }
    }
}
