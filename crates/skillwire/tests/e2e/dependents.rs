//! What uses a skill or a pipeline, and what becomes of it when that one is renamed or deleted.

use rand::{Rng, SeedableRng};
use reqwest::Method;
use serde_json::{Value, json};
use skillwire_testkit::{App, Home, eventually};

use crate::support::*;

const SECRET: &str = "a-secret-of-some-length";
const FLOW: &str = "name: The flow\r\nstages:\r\n  # Keep me\r\n  - { id: 1, skill: Notes }\r\n  - { id: b, skill: notes }\r\n";
const FILES: [&str; 5] =
    ["config.yaml", "pipelines/flow.yaml", "skills/boss.yaml", "skills/chief.md", "commands/jot.md"];

fn config() -> String {
    format!(
        "# Mine\nschedules:\n  - {{ name: morning, schedule: '@daily', skill: notes }} # early\n  \
         - {{ name: noon, schedule: '@daily' }}\n  - {{ name: night, schedule: '@daily', pipeline: outer }}\n\
         webhooks:\n  hook: {{ pipeline: The flow, secret: {SECRET} }}\nworkers:\n  roles: {{ scribe: notes }}\n"
    )
}

fn furnish(home: &Home) {
    skill(home, "notes", "triggers: ['schedule:noon', 'command:note']");
    skill(home, "boss", "delegates: [planner, notes]");
    skill(home, "fan", "rules: ['Pass it on with /note']");
    home.write(
        "skills/chief.md",
        "+++\nname = \"chief\"\ndescription = \"Leads\"\ndelegates = [\"notes\"]\n+++\nLead.\n",
    );
    home.write("commands/jot.md", "---\ndescription: Jots: quickly\nmode: notes\n---\nJot $1\n");
    home.write("pipelines/flow.yaml", FLOW);
    home.write("pipelines/outer.yaml", "stages:\n  - { id: inner, pipeline: flow }\n");
}

fn furnished() -> Home {
    let home = home();
    furnish(&home);
    home.write("config.yaml", format!("offline: true\n{}", config()));
    home
}

async fn dependents(app: &App, query: &str) -> Vec<String> {
    let answer = app.get(&format!("/api/dependents?{query}")).await;
    let line = |it: &Value| format!("{} {} {}", text(&it["kind"]), text(&it["name"]), text(&it["relation"]));
    answer["dependents"].as_array().unwrap().iter().map(line).collect()
}

async fn newest(app: &App, target: &str) -> Value {
    app.get(&format!("/api/journal?target={target}")).await["entries"][0].take()
}

async fn undo(app: &App, target: &str) {
    app.post(&format!("/api/journal/{}/revert", newest(app, target).await["id"]), Value::Null).await;
}

const OF_NOTES: [&str; 11] = [
    "pipeline flow runs it in the stages 1, b",
    "schedule morning runs it",
    "schedule noon runs it by its trigger schedule:noon",
    "skill boss hands work to it",
    "skill chief hands work to it",
    "skill fan mentions its command",
    "command jot runs it",
    "role scribe gives it to its workers",
    "pipeline outer reaches it through the pipeline flow",
    "webhook hook reaches it through the pipeline flow",
    "schedule night reaches it through the pipeline outer",
];

#[tokio::test]
async fn a_rename_takes_its_dependents_along_and_one_undo_brings_all_back() {
    let home = furnished();
    let before = FILES.map(|file| home.read(file));
    let app = home.start().await;
    assert_eq!(dependents(&app, "kind=skill&target=notes").await, OF_NOTES);

    app.post("/api/skills/notes/rename", json!({ "name": "Memo", "relink": true })).await;
    assert_eq!(dependents(&app, "kind=skill&target=memo").await, OF_NOTES);
    let renamed = before.clone().map(|text| text.replace("notes", "memo").replace("Notes", "memo"));
    assert_eq!(FILES.map(|file| home.read(file)), renamed);
    eventually("the schedule to follow", async || {
        (app.get("/api/schedules").await["schedules"][0]["skill"] == "memo").then_some(())
    })
    .await;
    assert_eq!(newest(&app, "flow").await["action"], "relink");
    for entry in app.get("/api/journal").await["entries"].as_array().unwrap() {
        let detail = app.get(&format!("/api/journal/{}", entry["id"])).await;
        assert!(!detail.to_string().contains(SECRET), "{detail}");
    }

    undo(&app, "memo").await;
    assert_eq!(FILES.map(|file| home.read(file)), before);
}

#[tokio::test]
async fn an_undo_keeps_what_was_edited_in_the_dependents_since() {
    let home = furnished();
    let app = home.start().await;
    app.ok("DELETE", "/api/skills/notes?relink=coder", Value::Null).await;
    let edited =
        home.read("pipelines/flow.yaml").replace("b, skill: coder", "b, skill: planner") + "# Later\r\n";
    home.write("pipelines/flow.yaml", &edited);
    undo(&app, "notes").await;
    assert_eq!(home.read("pipelines/flow.yaml"), edited.replace("coder", "Notes"));
    assert!(home.read("config.yaml").ends_with(&config()));
}

#[tokio::test]
async fn a_deleted_pipeline_hands_over_to_another_but_not_to_its_own_caller() {
    let home = furnished();
    let app = home.start().await;
    assert_eq!(
        dependents(&app, "kind=pipeline&target=flow").await,
        [
            "pipeline outer runs it in the stage inner",
            "webhook hook starts it",
            "schedule night reaches it through the pipeline outer"
        ]
    );
    for (successor, status) in [("outer", 422), ("flow", 422), ("absent", 404)] {
        let path = format!("/api/pipelines/flow?relink={successor}");
        assert_eq!(app.send("DELETE", &path, Value::Null).await.0, status);
    }
    app.ok("DELETE", "/api/pipelines/flow?relink=triage", Value::Null).await;
    assert!(home.read("config.yaml").contains("{ pipeline: triage, secret"));
    undo(&app, "flow").await;
    assert_eq!(home.read("pipelines/flow.yaml"), FLOW);
    assert!(home.read("config.yaml").ends_with(&config()));
}

#[tokio::test]
async fn a_dependent_that_cannot_be_updated_stops_the_rename() {
    let home = furnished();
    let app = home.start().await;
    home.write("config.yaml", "schedules: [");
    let (status, refusal) =
        app.send("POST", "/api/skills/notes/rename", json!({ "name": "memo", "relink": true })).await;
    assert_eq!(status, 422);
    assert_mentions(&refusal["error"], "config.yaml");
    assert!(home.path("skills/notes.yaml").exists());
    assert_eq!(home.read("pipelines/flow.yaml"), FLOW);
}

#[tokio::test]
async fn an_agents_own_skill_has_only_that_agents_dependents() {
    let home = furnished();
    home.write("agents/guest/skills/notes.yaml", "name: notes\ndescription: Mine\npersonality: Hi\n");
    let own = "  - { name: own, schedule: '@daily', skill: notes, agent: guest }\nwebhooks:";
    home.write("config.yaml", home.read("config.yaml").replace("webhooks:", own) + "agents: { guest: {} }\n");
    let app = home.start().await;
    assert_eq!(dependents(&app, "kind=skill&target=notes").await, OF_NOTES);
    let of_own = dependents(&app, "kind=skill&target=notes&agent=guest").await;
    assert_eq!(of_own, ["schedule own runs it"]);
}

#[tokio::test]
async fn the_terminal_names_the_dependents_and_relinks_them() {
    let home = furnished();
    let before = FILES.map(|file| home.read(file));
    let listed = OF_NOTES.map(|line| format!("- The {line}.\n")).concat();
    assert!(home.cli(&["skills", "info", "notes"]).await.stdout.contains(&listed));
    let removed = home.cli(&["skills", "remove", "notes"]).await.stdout;
    assert!(removed.contains(&listed) && removed.contains("skills relink notes"), "{removed}");
    let relinked = home.cli(&["skills", "relink", "notes", "coder"]).await;
    assert!(relinked.stdout.contains("the schedule morning, from notes to coder"), "{relinked:?}");
    assert!(home.read("commands/jot.md").contains("mode: coder"));
    assert!(home.cli(&["skills", "relink", "notes", "coder"]).await.stderr.contains("nothing names notes"));
    home.cli(&["skills", "revert", "coder"]).await;
    assert_eq!(FILES.map(|file| home.read(file)), before);
}

#[tokio::test]
async fn a_model_and_its_approver_are_told_the_same_and_it_changes_no_dependent() {
    let (home, _model) = scripted(&config(), |request| match request.last_user().as_str() {
        "Rename it" => {
            call_then_report(request, "skill_rename", json!({ "name": "notes", "new_name": "memo" }))
        }
        _ => call_then_report(request, "skill_revert", json!({ "name": "memo" })),
    })
    .await;
    furnish(&home);
    let app = home.start().await;
    app.chat("Rename it").await;
    let line = "- The schedule morning runs it.";
    assert_mentions(&app.approval().await["preview"]["text"], line);
    assert_mentions(&app.decide(json!({ "decision": "approve" })).await["output"], line);
    assert_eq!(home.read("pipelines/flow.yaml"), FLOW);

    app.post("/api/dependents/relink", json!({ "kind": "skill", "from": "notes", "to": "memo" })).await;
    assert_mentions(&app.chat("Undo it").await["output"], "only the user");
    assert!(home.read("config.yaml").contains("skill: memo"));
}

#[tokio::test]
async fn a_named_token_cannot_reach_the_configuration_by_relinking() {
    let home = furnished();
    let app = home.start().await;
    let created = app.post("/api/tokens", json!({ "name": "editor", "scopes": ["read", "manage"] })).await;
    app.post("/api/skills/notes/rename", json!({ "name": "memo", "relink": true })).await;
    let before = home.read("config.yaml");
    for (method, path, body) in [
        (Method::POST, "/api/skills/memo/rename", json!({ "name": "other", "relink": true })),
        (Method::DELETE, "/api/skills/memo?relink=coder", Value::Null),
        (Method::POST, "/api/pipelines/flow/rename", json!({ "name": "other", "relink": true })),
        (Method::DELETE, "/api/pipelines/flow?relink=triage", Value::Null),
        (Method::POST, "/api/journal/1/revert", Value::Null),
        (Method::POST, "/api/journal/1/restore", json!({ "version": "before" })),
    ] {
        let request = app.http.request(method, format!("{}{path}", app.url));
        let answer = request.bearer_auth(text(&created["token"])).json(&body).send().await.unwrap();
        assert_eq!(answer.status(), 403, "{path}");
    }
    assert_eq!(home.read("config.yaml"), before);
}

#[tokio::test]
async fn any_series_of_renames_leaves_nothing_behind_and_can_be_undone() {
    let home = furnished();
    let before = FILES.map(|file| home.read(file));
    let app = home.start().await;
    let mut random = rand::rngs::StdRng::seed_from_u64(7);
    let mut subjects =
        [("skill", "notes".to_owned()), ("skill", "boss".to_owned()), ("pipeline", "flow".to_owned())];
    let mut made = Vec::new();
    for step in 0..12 {
        let (kind, id) = &mut subjects[random.random_range(0..3)];
        // Some of these are numbers or need quotes in YAML.
        let name = format!("{}{step}", ["Other ", "", "1e", "हिंदी: "][random.random_range(0..4)]);
        let rename = json!({ "name": name, "relink": true });
        *id = text(&app.post(&format!("/api/{kind}s/{id}/rename"), rename).await["id"]).to_owned();
        made.push(newest(&app, id).await["id"].take());
        let users = dependents(&app, &format!("kind=skill&target={}", subjects[0].1)).await;
        assert_eq!(users.len(), OF_NOTES.len(), "step {step}: {users:#?}");
    }
    // A name that needed quotes on the way keeps them, and that counts as a change.
    for entry in made.iter().rev() {
        app.post(&format!("/api/journal/{entry}/revert"), json!({ "force": true })).await;
    }
    let unquoted = |text: String| text.replace('"', "");
    assert_eq!(FILES.map(|file| unquoted(home.read(file))), before.map(unquoted));
}
