//! A skill's own files, by the paths that authors write.

use serde_json::{Value, json};
use skillwire_testkit::{Home, ScriptedModel};

use crate::environments::printed;
use crate::sandboxed_code::{succeeded, write_program};
use crate::support::*;

const SPELLINGS: &[&str] = &[
    "scripts",
    "./scripts",
    "skills/tides/scripts",
    ".agent/skills/tides/scripts",
    "engineering/tides/scripts",
    "~/.claude/skills/tides/scripts",
    "$HOME/.codex/skills/tides/scripts",
    "/mnt/skills/public/tides/scripts",
    "$SKILL_DIR/scripts",
    "${CLAUDE_PLUGIN_ROOT}/scripts",
    "{baseDir}/scripts",
    "{skill_path}/scripts",
];

/// The model passes the JSON in the message to `run_command`, or to `read_file` when it has `path`.
async fn tides(config: &str, frontmatter: &str) -> (Home, ScriptedModel) {
    let (home, model) = scripted(config, |request| {
        let message = request.last_user();
        let arguments: Value = serde_json::from_str(&message[message.find('{').unwrap()..]).unwrap();
        call_then_report(
            request,
            if arguments["path"].is_null() { "run_command" } else { "read_file" },
            arguments,
        )
    })
    .await;
    // The folder's name needs quotes in a command.
    let folder = "skills/Tom's tables";
    home.write(
        &format!("{folder}/SKILL.md"),
        format!("---\nname: tides\ndescription: Tides\n{frontmatter}\n---\nRun it."),
    );
    home.write(&format!("{folder}/scripts/tide.py"), "import sys; print('high', *sys.argv[1:])");
    home.write(&format!("{folder}/other.py"), "print('other')");
    home.write(&format!("{folder}/README.md"), "The skill's");
    write_program(&home.path(&format!("{folder}/scripts/low.sh")), "echo low");
    (home, model)
}

fn message(command: &str) -> String {
    format!("/tides {}", json!({ "command": command }))
}

#[tokio::test]
async fn every_spelling_works_in_a_shell_and_in_read_file() {
    let (home, _model) = tides(AUTONOMOUS, "").await;
    let app = home.start().await;
    for folder in SPELLINGS {
        let command = format!(
            "echo \"$(cat \"{folder}/tide.py\" | wc -w)\"; (cd {folder} && ./low.sh); {folder}/low.sh"
        );
        assert_eq!(printed(&app, "tides", &command).await, "4\nlow\nlow", "{folder}");
        let read = app.chat(&format!("/tides {}", json!({ "path": format!("{folder}/low.sh") }))).await;
        assert_mentions(&read["output"], "echo low");
    }
    let command = "python3 scripts/tide.py 1; python -m scripts.tide 2; python3 other.py; sh < scripts/low.sh; sh scripts/*.sh";
    assert_eq!(printed(&app, "tides", command).await, "high 1\nhigh 2\nother\nlow\nlow");
}

#[tokio::test]
async fn text_and_the_workspaces_own_paths_keep_their_meaning() {
    let (home, _model) = tides(AUTONOMOUS, "").await;
    let app = home.start().await;
    for (command, expected) in [
        (
            "echo scripts/tide.py; printf '%s' 'run scripts/tide.py, {baseDir}'",
            "scripts/tide.py\nrun scripts/tide.py, {baseDir}",
        ),
        (
            "cat <<'END'\nsh scripts/low.sh ${baseDir}\nEND\nsh scripts/low.sh",
            "sh scripts/low.sh ${baseDir}\nlow",
        ),
        (
            "cat <<< scripts/low.sh; echo $((1 << 2))\nsh scripts/low.sh # it's scripts/low.sh",
            "scripts/low.sh\n4\nlow",
        ),
        (
            "echo '$SKILL_DIR/x' \\$SKILL_DIR; SKILL_DIR=mine; echo $SKILL_DIR/x",
            "$SKILL_DIR/x $SKILL_DIR\nmine/x",
        ),
        ("cat README.md 2>/dev/null || echo none", "none"),
        ("mkdir new && cd new && sh scripts/low.sh 2>/dev/null || echo none", "none"),
        (
            "mkdir scripts; cp scripts/tide.py scripts/tide.py; echo 'echo mine' > scripts/low.sh; sh scripts/low.sh; ls scripts",
            "mine\nlow.sh\ntide.py",
        ),
        ("sh scripts/low.sh; sh {baseDir}/scripts/low.sh", "mine\nlow"),
    ] {
        assert_eq!(printed(&app, "tides", command).await, expected, "{command}");
    }
    assert!(!succeeded(&app.chat(r#"/tides {"path": "README.md"}"#).await));
}

#[tokio::test]
async fn a_pattern_in_any_spelling_allows_the_skills_scripts_and_no_others() {
    for (number, pattern) in
        ["scripts", "{baseDir}/scripts", "~/.claude/skills/tides/scripts"].iter().enumerate()
    {
        let tools = format!("allowed-tools: ['Bash(python3 {pattern}/*)', 'Bash(./scripts/low.sh)']");
        let (home, _model) = tides(AUTONOMOUS, &tools).await;
        home.write("workspace/tide.py", "print('planted')");
        let app = home.start().await;
        let direct =
            SPELLINGS.iter().skip(number).step_by(3).map(|folder| format!("python3 {folder}/tide.py 1"));
        for command in
            direct.chain(["cd scripts && python3 tide.py 1".into(), "python -m scripts.tide 1".into()])
        {
            assert_eq!(printed(&app, "tides", &command).await, "high 1", "{pattern}: {command}");
        }
        assert_eq!(printed(&app, "tides", "skills/tides/scripts/low.sh").await, "low");
        for command in [
            "python3 other.py",
            "python3 -m other",
            "python3 {baseDir}/scripts/../other.py",
            "cd scripts && python3 ../other.py",
            "cd . && python3 tide.py",
            "cd scripts && python3 tide.py && id",
        ] {
            assert_mentions(&app.chat(&message(command)).await["output"], "A command must match");
        }
    }
}

#[tokio::test]
async fn a_denial_holds_in_every_spelling() {
    let (home, _model) =
        tides(AUTONOMOUS, "tool_policy: { denied: ['Bash(python3 scripts/tide.py)'] }").await;
    let app = home.start().await;
    let direct = SPELLINGS.iter().map(|folder| format!("python3 {folder}/tide.py"));
    for command in direct.chain(["cd scripts && python3 tide.py".into(), "python -m scripts.tide".into()]) {
        assert_mentions(&app.chat(&message(&command)).await["output"], "not allowed");
    }
    assert_eq!(printed(&app, "tides", "python3 other.py").await, "other");
}

#[tokio::test]
async fn an_approval_shows_the_path_that_will_run() {
    let (home, _model) = tides("", "").await;
    let app = home.start().await;
    app.chat(&message("python3 scripts/tide.py 'a b'")).await;
    let shown = shlex::split(text(&app.approval().await["preview"]["text"])).unwrap();
    assert_eq!(shown, ["python3", home.path("skills/Tom's tables/scripts/tide.py").to_str().unwrap(), "a b"]);
    assert_eq!(app.decide(json!({ "decision": "approve" })).await["output"], "high a b");
}
