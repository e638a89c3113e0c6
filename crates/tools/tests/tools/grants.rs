use serde_json::json;
use skillwire_catalog::Entry;
use skillwire_protocol::{ApprovalKind, Tier};
use skillwire_tools::{GrantRequest, Rejection, Scope, Toolset};

use crate::support::*;

fn names(frontmatter: &str) -> Vec<String> {
    Fixture::new().grant_for(&skill(frontmatter)).names()
}

fn granted(request: GrantRequest) -> Vec<String> {
    Fixture::new().toolset().grant(&request).unwrap().names()
}

#[test]
fn names_in_use_map_onto_the_tools() {
    let claude = "allowed-tools: Read, Write, Edit, Grep, Glob, LS, WebFetch, TodoWrite, AskUserQuestion";
    let expected = [
        "read_file",
        "write_file",
        "edit_file",
        "list_directory",
        "search_files",
        "todo",
        "web_fetch",
        "ask_user",
    ];
    assert_eq!(names(claude), expected);
    assert_eq!(names("tools: [web-fetch, Read-File]"), ["read_file", "web_fetch"]);
    assert_eq!(names("tools: [filesystem]").len(), 7);
    assert_eq!(
        Fixture::new().toolset().missing(&strings(&[
            "Task",
            "Agent",
            "Skill",
            "load_skill",
            "ActivateSkill"
        ])),
        []
    );
}

#[test]
fn keys_of_one_file_intersect_and_each_absence_has_its_reason() {
    let policy = "allowed-tools: Read, Write, LS\ntool_policy: { allowed: [read_file, write_file, todo], denied: [Write] }";
    let grant = Fixture::new().grant_for(&skill(policy));
    assert_eq!(grant.names(), ["read_file"]);
    let reason = |tool: &str| {
        grant.withheld().into_iter().find(|group| group.tools.contains(&tool.into())).unwrap().reason
    };
    assert!(reason("write_file").contains("denies"));
    assert!(reason("list_directory").contains("tool_policy"));
    assert!(reason("todo").contains("allowed-tools"));
    assert!(reason("web_search").contains("web.search"));
    assert!(names("tool_policy: { allowed: [] }").is_empty());
}

#[test]
fn a_list_that_matches_nothing_fails_and_an_unknown_pattern_allows_nothing() {
    let (set, entry) = (Fixture::new().toolset(), skill("allowed-tools: WebSearch, Read(./docs/**), sql"));
    let error =
        set.grant(&GrantRequest { skill: Some(&entry), ..Default::default() }).unwrap_err().to_string();
    for cause in ["web.search", "does not understand", "no tool of this name"] {
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(names("allowed-tools: LS, WebFetch(domain:example.com), Bash(*git)"), ["list_directory"]);
    assert!(!names("tool_policy: { denied: ['Read(./secret)'] }").contains(&"read_file".into()));
}

#[test]
fn requirements_of_active_skills_unite_in_chat_only() {
    let (driver, ambient) =
        (skill("requires: { tools: [read_file] }"), skill("requires: { tools: [web_fetch] }"));
    let ambient = [&ambient];
    let request =
        |scope| GrantRequest { skill: Some(&driver), ambient: &ambient, scope, ..Default::default() };
    assert_eq!(granted(request(Scope::Chat)), ["read_file", "web_fetch", "create_skill"]);
    assert_eq!(granted(request(Scope::Stage { tools: None })), ["read_file"]);
}

#[test]
fn a_stage_has_no_tools_unless_it_or_its_skill_lists_some() {
    let stage = |entry: &Entry, tools| {
        granted(GrantRequest { skill: Some(entry), scope: Scope::Stage { tools }, ..Default::default() })
    };
    let (open, reader, listed) =
        (skill(""), skill("tools: [Read, LS]"), strings(&["read_file", "write_file"]));
    assert!(stage(&open, None).is_empty());
    assert_eq!(stage(&open, Some(&listed)), listed);
    assert_eq!(stage(&reader, None), ["read_file", "list_directory"]);
    assert_eq!(stage(&reader, Some(&listed)), ["read_file"]);
}

#[test]
fn host_tools_and_skill_files_come_whatever_the_list_but_obey_denials() {
    let with = |policy| {
        let entry = Entry { bundles_files: true, ..skill(policy) };
        granted(GrantRequest { skill: Some(&entry), host: &["delegate"], ..Default::default() })
    };
    assert_eq!(with("tool_policy: { allowed: [] }"), ["read_skill_file", "delegate"]);
    assert!(with("tool_policy: { allowed: [], denied: [Task, read_skill_file] }").is_empty());
}

#[test]
fn tiers_decide_about_effects() {
    let set = Fixture::new().toolset();
    let approval = |tier, tool, arguments| {
        prepare(&set.grant(&GrantRequest { tier, ..Default::default() }).unwrap(), tool, arguments)
            .map(|call| call.approval(&Default::default()))
    };
    let write = || json!({ "path": "a", "content": "" });
    assert!(matches!(approval(Tier::Restricted, "write_file", write()), Err(Rejection::Refused(_))));
    assert_eq!(approval(Tier::Supervised, "write_file", write()), Ok(Some(ApprovalKind::Call)));
    assert_eq!(approval(Tier::Autonomous, "write_file", write()), Ok(None));
    assert_eq!(approval(Tier::Restricted, "Read", json!({ "path": "a" })), Ok(None));
}

#[test]
fn the_operator_turns_tools_off_and_hears_of_a_typo() {
    let mut fixture = Fixture::new();
    fixture.config.disabled = strings(&["web", "Bash"]);
    assert_eq!(fixture.toolset().missing(&strings(&["web_fetch", "code_execution", "Read"])).len(), 2);
    fixture.config.disabled = strings(&["web_fech"]);
    assert!(Toolset::offline(fixture.config, fixture.places, Vec::new()).is_err());
}

#[cfg(target_os = "linux")]
#[test]
fn command_patterns_admit_only_plain_matching_commands() {
    let fixture = Fixture::new();
    let allowed = fixture.grant_for(&skill(
        "allowed-tools: Bash(git:*), Bash(gh pr *), Bash(make test), Bash(python3 scripts/*)",
    ));
    let denied = fixture.grant_for(&skill("tool_policy: { denied: ['Bash(git push:*)'] }"));
    let passes = |grant, command| prepare(grant, "run_command", json!({ "command": command })).is_ok();

    assert_eq!(allowed.names(), ["run_command"]);
    assert!(allowed.specs()[0].description.contains("`git:*`"));
    for command in
        ["git", "git commit -m 'a; b | $(c)'", "gh pr list", "make test", "python3 scripts/a.py -v"]
    {
        assert!(passes(&allowed, command), "{command}");
    }
    let refused = [
        "gitk",
        "./git log",
        "gh issue list",
        "make test all",
        "git log; ls",
        "git log && ls",
        "git log | cat",
        "git log > f",
        "git \"$(ls)\"",
        "git `ls`",
        "git log\nls",
        "A=1 git log",
        "git 'open",
        "",
        "python3 scripts/../a.py",
    ];
    for command in refused {
        assert!(!passes(&allowed, command), "{command}");
    }

    assert!(passes(&denied, "git log") && !denied.names().contains(&"execute_code".into()));
    for command in
        ["git push", "/usr/bin/git push", "git -C . push origin", "sh -c 'git push'", "env git push"]
    {
        assert!(!passes(&denied, command), "{command}");
    }
}

#[test]
fn a_number_that_would_reach_a_tool_rounded_is_refused() {
    let offset = |number: &str| {
        Fixture::new().grant().prepare("read_file", &format!(r#"{{"path": "a", "offset": {number}}}"#))
    };
    assert!(offset("123456789012345678901").unwrap_err().to_string().contains("Give it as a string"));
    assert!(offset("12345678901234567890").is_ok());
}
