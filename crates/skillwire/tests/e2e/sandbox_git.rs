//! Commits, branches and work trees from inside the sandbox, with the real git.

use std::process::Command;

use serde_json::json;
use skillwire_testkit::{App, Home, ScriptedModel};

use crate::shell::*;
use crate::support::*;

fn git(home: &Home, arguments: &str) -> String {
    let mut command = Command::new("git");
    command.args(arguments.split(' ')).current_dir(home.path("workspace")).env("HOME", home.user());
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

async fn repository() -> (Home, ScriptedModel) {
    let (home, model) = shell_home(AUTONOMOUS).await;
    std::fs::write(home.user().join(".gitconfig"), "[user]\nname = The User\nemail = user@example.test\n")
        .unwrap();
    home.write("workspace/AGENTS.md", "Be brief.");
    for arguments in ["init -q -b main", "add .", "commit -qm first"] {
        git(&home, arguments);
    }
    (home, model)
}

async fn approved(app: &App, command: &str) -> String {
    assert_eq!(Shell::new(app, "c").run(command).await["status"], "waiting", "{command}");
    let question = app.approval().await;
    assert_eq!(question["kind"], "single_call");
    assert_mentions(&question["preview"]["title"], "in the sandbox, and let it change the git repository");
    output_of(&app.decide(json!({ "decision": "approve" })).await)
}

#[tokio::test]
async fn a_person_lets_the_agent_commit_branch_and_make_a_work_tree() {
    let (home, _model) = repository().await;
    let app = home.start().await;
    let shell = Shell::new(&app, "c");
    assert_eq!(shell.output("echo a > a.txt; git status --short; git branch").await, "?? a.txt\n* main");
    assert_has(&shell.output("g=git; $g add a.txt").await, "write the git command itself in run_command");

    assert_eq!(
        approved(&app, "git add a.txt && git commit -qm second && git switch -qc topic").await,
        "[No output]"
    );
    assert_eq!(git(&home, "log -1 --format=%an:%s:%D"), "The User:second:HEAD -> topic, main\n");
    let work = "git worktree add -q .worktrees/fix -b fix && cd .worktrees/fix && echo b > b.txt && git add . && git commit -qm third";
    assert_eq!(approved(&app, work).await, "[No output]");
    assert_eq!(git(&home, "-C .worktrees/fix status --short --branch"), "## fix\n");
    assert_eq!(home.read("workspace/.worktrees/fix/AGENTS.md"), "Be brief.");
    assert_eq!(
        approved(&app, "git merge -q fix && echo c >> a.txt && git stash -q && git stash pop -q").await,
        "[No output]"
    );
    assert_eq!(approved(&app, "git worktree remove .worktrees/fix && git tag v1").await, "[No output]");
    assert_eq!(
        (git(&home, "log -1 --format=%s v1"), git(&home, "fsck --no-dangling")),
        ("third\n".into(), String::new())
    );
}

#[tokio::test]
async fn an_approved_git_command_cannot_plant_a_hook_or_change_the_settings() {
    let (home, _model) = repository().await;
    home.write("workspace/docs/page.md", "");
    let app = home.start().await;
    let settings = home.read("workspace/.git/config");
    let attempts = [
        "git config core.fsmonitor x",
        "echo x > .git/hooks/pre-commit",
        "echo x > .git/config.worktree",
        "echo ../x > .git/commondir",
        "echo /x > .git/objects/info/alternates",
        "mkdir .git/rebase-merge",
        "ln -s ../AGENTS.md .git/ORIG_HEAD",
        "ln -s ../AGENTS.md link && mv link .git/ORIG_HEAD",
        "ln .git/HEAD head",
        "mv .git/refs .git/hooks/refs",
        "mkdir -p .git/refs/x .git/worktrees && echo x > .git/refs/x/config && mv .git/refs/x .git/worktrees/x",
        "mkdir -p .git/worktrees/y && echo x > .git/worktrees/y/config.worktree",
        "echo gitdir: /x > docs/.git",
        "mv .git moved",
    ];
    let script: Vec<String> =
        attempts.iter().map(|attempt| format!("({attempt}) 2>/dev/null && echo '{attempt}'")).collect();
    assert_eq!(approved(&app, &format!("git add .\n{}\ntrue", script.join("\n"))).await, "[No output]");
    assert_eq!(home.read("workspace/.git/config"), settings);

    approved(&app, "git add .; mkdir .git/worktrees/z new; echo /x > .git/worktrees/z/commondir; echo gitdir: /x > new/.git").await;
    assert_eq!(home.read("workspace/.git/worktrees/z/commondir"), "../..\n");
    assert!(home.read("workspace/new/.git").ends_with("/workspace/.git/worktrees/z\n"));
}
