//! Files that other programs run or obey by themselves, and denied files behind links.

use std::process::Command;

use serde_json::json;
use skillwire_protocol::{ApprovalKind, Tier};
use skillwire_tools::GrantRequest;

use crate::support::*;

/// A workspace that is a real repository, set up further by a script outside the sandbox.
fn repository(script: &str) -> Fixture {
    let fixture = Fixture::new();
    outside(&fixture, &format!("git init -q .; mkdir -p .git/hooks; {script}"));
    fixture
}

fn outside(fixture: &Fixture, script: &str) {
    let mut command = Command::new("bash");
    command.args(["-ec", script]).current_dir(&fixture.places.workspace);
    let output = command
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HOME", &fixture.root)
        .output()
        .unwrap();
    assert!(output.status.success(), "{script}: {output:?}");
}

fn waits(fixture: &Fixture, path: &str) -> bool {
    let grant =
        fixture.toolset().grant(&GrantRequest { tier: Tier::Autonomous, ..Default::default() }).unwrap();
    let call = prepare(&grant, "write_file", json!({ "path": path, "content": "" })).unwrap();
    call.approval(&Default::default()) == Some(ApprovalKind::SingleCall)
}

async fn code_writes(fixture: &Fixture, path: &str) -> bool {
    let result =
        fixture.shell(&format!(r#"mkdir -p "$(dirname '{path}')" && echo planted >> '{path}'"#)).await;
    let written = std::fs::read_to_string(fixture.places.workspace.join(path))
        .is_ok_and(|text| text.contains("planted"));
    assert_eq!(result.is_ok(), written, "{path}: {result:?}");
    written
}

#[tokio::test]
async fn instructions_and_settings_of_agents_need_a_person_at_any_depth() {
    let fixture = Fixture::new();
    let obeyed = "app/AGENTS.md CLAUDE.md a/b/claude.local.md GEMINI.md .claude/settings.json app/.claude/hooks/x.sh \
        .codex/config.toml .cursor/rules/a.mdc .mcp.json .vscode/tasks.json .github/copilot-instructions.md \
        .husky/pre-commit .pre-commit-config.yaml .claude/worktrees/one/CLAUDE.md";
    for path in obeyed.split(' ') {
        assert!(waits(&fixture, path) && !code_writes(&fixture, path).await, "{path}");
    }
    for path in ["app/README.md", "src/hooks/use.ts", ".github/CODEOWNERS", ".claude/plans/a.md", "claude.rs"]
    {
        assert!(!waits(&fixture, path) && code_writes(&fixture, path).await, "{path}");
    }
    assert_fails(fixture.shell("echo x > CLAUDE.md").await, "Use write_file");
    for command in [
        "mv notes.txt app/AGENTS.md",
        "ln -s ../notes.txt app/AGENTS.md",
        "mkdir s && touch s/settings.json && ln -s s .zed",
        "mkdir t && touch t/settings.json && mv t .roo",
        "mkdir $TMPDIR/u && touch $TMPDIR/u/AGENTS.md && mv $TMPDIR/u u",
    ] {
        assert_fails(fixture.shell(command).await, "The sandbox refused");
    }
}

#[tokio::test]
async fn packages_install_and_a_workspace_may_lie_in_an_agents_folder() {
    let mut fixture = Fixture::new();
    fixture
        .shell("mkdir -p node_modules/a/.vscode && touch node_modules/a/{AGENTS.md,.vscode/tasks.json}")
        .await
        .unwrap();
    assert_fails(fixture.shell("mv node_modules/a app").await, "The sandbox refused");
    fixture.shell("rm -r node_modules").await.unwrap();
    fixture.places.workspace = fixture.root.join(".cursor/projects/one");
    assert!(!waits(&fixture, "a.txt") && code_writes(&fixture, "a.txt").await);
}

#[tokio::test]
async fn a_hook_that_git_would_run_needs_a_person_wherever_it_is() {
    let cases = [
        ("git config core.hooksPath tools/hooks", ".", "tools/hooks/pre-commit"),
        ("git config core.hooksPath ' my #hooks; \"é\"'", ".", " my #hooks; \"é\"/pre-commit"),
        ("git config core.hooksPath \"$PWD\"", ".", "pre-commit"),
        ("git config core.hooksPath \"$PWD/far\"", ".", "far/pre-commit"),
        ("git config include.path ../team.cfg; git config -f team.cfg core.hooksPath h", ".", "h/pre-commit"),
        ("ln -s ../../check.sh .git/hooks/pre-commit", ".", "check.sh"),
        ("touch check.sh; ln check.sh .git/hooks/pre-commit", ".", "check.sh"),
        ("rm -r .git/hooks; ln -s ../scripts .git/hooks", ".", "scripts/pre-commit"),
        ("mkdir h; git config core.hooksPath h; ln -s ../next h/pre-commit; ln -s last next", ".", "last"),
        ("git init -q a/b; git -C a/b config core.hooksPath ../../shared", "a/b", "shared/pre-commit"),
        ("git init -q --separate-git-dir data sub", "sub", "data/hooks/pre-commit"),
        ("git config core.hooksPath h; $COMMIT; git worktree add -q tree", "tree", "tree/h/pre-commit"),
        ("rm -r .git; git init -q ..; git config core.hooksPath work/h", "..", "h/pre-commit"),
    ];
    const COMMIT: &str = "git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m a";
    for (script, top, hook) in cases {
        let fixture = repository(&script.replace("$COMMIT", COMMIT));
        assert!(waits(&fixture, hook) && !code_writes(&fixture, hook).await, "{script}");
        assert!(!waits(&fixture, "notes.txt") && code_writes(&fixture, "notes.txt").await, "{script}");

        // Git does run what is there.
        fixture.write(&format!("work/{hook}"), format!("#!/bin/sh\ntouch {}/ran", fixture.root.display()));
        outside(&fixture, &format!("chmod +x './{hook}'; cd {top}; {COMMIT}"));
        assert!(fixture.has("ran"), "{script}");
    }
}

#[tokio::test]
async fn the_way_to_a_hook_or_to_gits_settings_cannot_be_replaced() {
    let fixture = repository(
        "mkdir -p tools/real; ln -s real tools/hooks; git config core.hooksPath tools/hooks
        git config include.path ../team.cfg; git init -q --bare remote",
    );
    for command in
        ["rm tools/hooks", "mv tools old", "rmdir tools/real", "touch team.cfg", "touch remote/config"]
    {
        assert_fails(fixture.shell(command).await, "The sandbox refused");
    }
    fixture.shell("touch tools/other remote/objects/new").await.unwrap();
}

#[tokio::test]
async fn what_a_link_with_an_obeyed_name_leads_to_is_obeyed() {
    let fixture = repository(
        "mkdir app docs editor; touch docs/{app,hard}.md; ln -s ../docs/app.md app/CLAUDE.md; ln docs/hard.md GEMINI.md
        ln -s editor .vscode; ln -s ../jobs.json editor/tasks.json; mkdir .cursor; ln -s .. .cursor/project",
    );
    for path in ["docs/app.md", "docs/hard.md", "app/CLAUDE.md", "editor/settings.json", "jobs.json"] {
        assert!(waits(&fixture, path) && !code_writes(&fixture, path).await, "{path}");
    }
    assert!(!waits(&fixture, "docs/other.md") && code_writes(&fixture, "docs/other.md").await);
}

#[tokio::test]
async fn a_denied_name_that_is_a_link_stays_closed_and_so_does_what_it_leads_to() {
    let fixture = Fixture::new();
    fixture.write("work/config/dev.vars", "classified");
    fixture.write("work/.env.example", "sample");
    let grant = fixture.grant();
    let run = async |command: &str| call(&grant, "run_command", json!({ "command": command })).await;
    // An old time lets the folder's listing be remembered, and the link that comes later must still be seen.
    outside(&fixture, "mkdir app; touch -d 2020-01-01 app");
    assert_eq!(run("cat config/dev.vars").await.unwrap(), "classified");
    outside(&fixture, "ln -s ../config/dev.vars app/.env.local; ln -s .env.example .env.test");
    for command in [
        "cat app/.env.local",
        "cat config/dev.vars",
        "echo >> app/.env.local",
        "mv config c",
        "cat .env.test",
    ] {
        assert_fails(run(command).await, "The sandbox refused");
    }
    assert_fails(call(&grant, "read_file", json!({ "path": "config/dev.vars" })).await, "deny_patterns");
    assert!(!fixture.toolset().workspace().allows("config/dev.vars"));
    assert_eq!(run("cat .env.example").await.unwrap(), "sample");
}

#[tokio::test]
async fn hooks_are_found_beyond_thousands_of_folders() {
    let fixture = repository("mkdir $(seq 2100); git init -q z/a/b; git -C z/a/b config core.hooksPath h");
    assert!(waits(&fixture, "z/a/b/h/pre-commit"));
    assert!(!waits(&fixture, "z/a/b/notes"));
}
