//! Where skills are found, `init`, and `check`.

use std::fs;

use serde_json::{Value, json};
use skillwire_testkit::{Home, Printed};

use crate::support::{home, scripted, skill, text, wrap};

/// Writes a skill whose description is its root, given relative to the user's folder.
fn place(home: &Home, root: &str, id: &str) -> std::path::PathBuf {
    home.write(&format!("../{root}/{id}/SKILL.md"), format!("---\ndescription: {root}\n---\nDo it.\n"))
}

fn description(list: &Printed, id: &str) -> Option<String> {
    let skills = list.json()["skills"].take();
    skills
        .as_array()
        .unwrap()
        .iter()
        .find(|skill| skill["id"] == id)
        .map(|skill| text(&skill["description"]).into())
}

async fn run_in(home: &Home, folder: &str, arguments: &[&str]) -> Printed {
    let mut command = home.command(arguments);
    command.current_dir(home.user().join(folder));
    Home::finish(command).await
}

#[tokio::test]
async fn the_roots_take_turns_in_order() {
    let home = home().with_variable("SKILLWIRE_SKILLS_DIR", "variable");
    home.write("config.yaml", "skills_dir: [~/configured]\n");
    let in_workspace =
        [".skillwire", ".agents", ".agent", ".claude", ".gemini", ".qwen", ".cliver", ".toporic"];
    let of_user = [
        ".skillwire",
        ".local/share/skillwire",
        ".agents",
        ".claude",
        ".codex",
        ".chvor",
        ".local/share/pvyai",
        ".config/cliver",
        ".toporic",
        ".denkeeper",
    ];
    let mut roots =
        [".skillwire/agents/default/skills", "later", "earlier", "variable"].map(String::from).to_vec();
    roots.extend(in_workspace.map(|folder| format!("work/{folder}/skills")));
    roots.push("configured".into());
    roots.extend(of_user.map(|folder| format!("{folder}/skills")));
    let files: Vec<_> = roots.iter().map(|root| place(&home, root, "same")).collect();

    let arguments = [
        "--skills-dir",
        "earlier",
        "skills",
        "list",
        "--json",
        "--skills-dir",
        "later",
        "--workspace",
        "work",
    ];
    for (taken, (root, file)) in roots.iter().zip(files).enumerate() {
        let list = home.cli(&arguments).await;
        assert_eq!(description(&list, "same").as_ref(), Some(root));
        assert_eq!(list.stdout.matches("\"code\": \"shadowed\"").count(), roots.len() - taken - 1);
        fs::remove_file(file).unwrap();
    }
}

#[tokio::test]
async fn each_denkeeper_agent_keeps_its_skills_to_itself() {
    let (home, model) = scripted("agents: { work: {} }", wrap).await;
    for agent in ["default", "work"] {
        let ambient = format!("+++\nname = \"of-{agent}\"\n+++\nPrivate to {agent}.");
        home.write(&format!("../.denkeeper/agents/{agent}/skills/notes.md"), ambient);
    }
    let app = home.start().await;
    for (number, (agent, other)) in [("default", "work"), ("work", "default")].into_iter().enumerate() {
        app.run(json!({ "message": "hello", "agent": agent })).await;
        let system = model.requests()[number].system();
        assert!(system.contains(&format!("Private to {agent}.")), "{system}");
        assert!(!system.contains(&format!("Private to {other}.")), "{system}");
    }
    assert_eq!(app.post("/api/skills/of-work/disable?agent=work", json!(null)).await["status"], "disabled");
}

#[tokio::test]
async fn one_setting_turns_other_products_folders_off() {
    let home = home();
    place(&home, ".claude/skills", "theirs");
    place(&home, ".agents/skills", "shared");
    home.write("config.yaml", "foreign_skills: false\n");
    let list = home.cli(&["skills", "list", "--json"]).await;
    assert!(description(&list, "theirs").is_none() && description(&list, "shared").is_some());
}

#[tokio::test]
async fn a_folder_is_a_workspace_only_after_this_user_ran_init_there() {
    let home = home();
    place(&home, "repo/.claude/skills", "theirs");
    let own = place(&home, "repo/.skillwire/skills", "own");
    let list = async || run_in(&home, "repo", &["skills", "list", "--json"]).await;
    assert_eq!(description(&list().await, "theirs").or(description(&list().await, "own")), None);

    for _ in 0..2 {
        assert!(run_in(&home, "repo", &["init"]).await.stdout.contains("with 2 skills of its own"));
    }
    assert!(description(&list().await, "theirs").is_some());
    assert!(own.exists() && home.user().join("repo/.skillwire/pipelines").is_dir());
    assert_eq!(
        run_in(&home, "repo", &["check", "."]).await.stdout,
        "Loaded 2 skills, 0 commands and 0 pipelines: 0 errors, 0 warnings\n"
    );
    assert_eq!(description(&home.cli(&["skills", "list", "--json"]).await, "own"), None);
}

#[tokio::test]
async fn the_list_is_what_the_api_gives() {
    let home = home();
    skill(&home, "reader", "tools: [read_file, no_such_tool]");
    home.write("skills/broken.yaml", "tools: [");
    let app = home.start().await;
    assert_eq!(home.cli(&["skills", "list", "--json"]).await.json(), app.get("/api/skills").await);
}

fn codes(report: &Printed) -> Vec<String> {
    let diagnostics = report.json()["diagnostics"].take();
    let name = |found: &Value| text(&found["path"]).rsplit('/').next().unwrap().to_owned();
    let errors = diagnostics.as_array().unwrap().iter().filter(|found| found["severity"] == "error");
    errors.map(|found| format!("{}: {}", name(found), text(&found["code"]))).collect()
}

#[tokio::test]
async fn check_passes_a_new_home_and_reports_every_kind_of_file() {
    let home = home();
    assert_eq!(home.cli(&["check", "--strict"]).await.code, Some(0));

    home.write("config.yaml", "providers:\n  mine: { api_kye: sk-not-for-logs }\n");
    home.write("skills/empty.yaml", "");
    home.write("commands/blank.md", "");
    home.write("pipelines/lost.yaml", "stages:\n  - { id: one, skill: nobody }\n");
    for arguments in [&["check", "--json"][..], &["check", "--json", ".skillwire"]] {
        let report = home.cli(arguments).await;
        assert_eq!(report.code, Some(1));
        let files: Vec<_> =
            codes(&report).iter().map(|code| code.split(':').next().unwrap().to_owned()).collect();
        assert_eq!(files, ["config.yaml", "blank.md", "lost.yaml", "empty.yaml"], "{report:#?}");
    }
    let printed = home.cli(&["check"]).await.stdout;
    assert!(printed.contains("config.yaml:2") && !printed.contains("sk-not-for-logs"), "{printed}");
}

#[tokio::test]
async fn check_takes_a_path_for_what_it_is() {
    let home = home();
    home.write("skills/elsewhere.yaml", "");
    home.write(
        "../kit/flow.yaml",
        "name: Flow\rstages:\r  - { id: one, skill: Local }\r  - { id: two, skill: planner, after: [one] }\r",
    );
    home.write("../kit/any/SKILL.md", "---\nname: Local\ndescription: Does it.\n---\nDo it.\n");
    home.write("../kit/commands/go.md", "---\ndescription: Goes.\n---\nGo $1");
    home.write("../kit/notes.txt", "");
    let check = async |arguments: &[&str]| home.cli(&[&["check"], arguments].concat()).await;

    assert_eq!(
        check(&["kit"]).await.stdout,
        "Loaded 1 skill, 1 command and 1 pipeline: 0 errors, 0 warnings\n"
    );
    assert_eq!(check(&["kit/any/SKILL.md"]).await.code, Some(0));
    assert_eq!(check(&["kit/any", "--strict"]).await.code, Some(1));
    assert_eq!(check(&["kit/commands/go.md", "--json"]).await.json()["checked"]["commands"], 1);
    assert_eq!(codes(&check(&["kit/flow.yaml", "--json"]).await).len(), 1, "`Local` is not among the roots");
    for wrong in ["kit/notes.txt", "nowhere"] {
        let refused = check(&[wrong]).await;
        assert!(refused.code == Some(1) && refused.stderr.contains(wrong), "{refused:?}");
    }
}

#[tokio::test]
async fn check_shows_the_line_and_lets_no_file_control_the_terminal() {
    let home = home();
    home.write(
        "../kit/hot.yaml",
        "name: hot\r\npersonality: Be warm.\r\ndescription: Warm\r\nmax_tool_rounds: many\r\n",
    );
    insta::assert_snapshot!(home.cli(&["check", "kit"]).await.stdout, @r"
    error[unreadable-policy]: `max_tool_rounds` cannot be read: it is no whole number
     --> kit/hot.yaml:4:1
      |
    4 | max_tool_rounds: many
      | ^^^^^^^^^^^^^^^^^^^^^
      |
      = help: Write a number such as 5.

    Loaded 0 skills, 0 commands and 0 pipelines: 1 error, 0 warnings
    ");

    home.write("../kit/hot.yaml", "name: hot\nmax_tool_rounds: \u{1b}[2J\u{9b}2J\u{202e}\n");
    let printed = home.cli(&["check", "kit"]).await.stdout;
    assert!(
        printed.contains("max_tool_rounds") && !printed.contains(['\u{1b}', '\u{9b}', '\u{202e}']),
        "{printed}"
    );
}
