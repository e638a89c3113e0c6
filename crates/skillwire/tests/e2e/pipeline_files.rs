//! Files on a pipeline's edges.

use serde_json::{Value, json};
use skillwire_testkit::{Answer, events};

use crate::attachments::{images, png};
use crate::file_store::{download, upload};
use crate::support::*;

/// The names of the files that a stage passed on.
fn passed_on<'a>(run: &'a Value, stage: &str) -> Vec<&'a str> {
    let finished = events(run, "step.finished").into_iter().find(|event| event["step"] == stage).unwrap();
    finished["files"].as_array().into_iter().flatten().map(|file| text(&file["name"])).collect()
}

#[tokio::test]
async fn a_stage_sees_the_files_on_its_edges_and_no_others() {
    let (home, model) = scripted(AUTONOMOUS, |request| Answer::text(speaker(request))).await;
    ["first", "second", "third"].iter().for_each(|name| skill(&home, name, ""));
    home.write("workspace/chart.png", png());
    home.write(
        "pipelines/p.yaml",
        r#"stages:
  - { id: ok, approval: Go? }
  - { id: first, skill: first, after: [ok] }
  - { id: shout, tool: run_command, after: [ok], args: { command: "tr a-z A-Z < {{files}} > loud.txt" } }
  - { id: look, tool: read_file, args: { path: chart.png } }
  - { id: second, skill: second, after: [shout, look] }
  - { id: third, skill: third, after: [second], input: "Compare {{files:shout}}" }
"#,
    );
    let app = home.start().await;
    let files = [upload(&app, "it's a note.txt", "quiet words").await];
    app.run(json!({ "message": "go", "pipeline": "p", "files": files })).await;
    app.stop().await;
    let app = home.start().await;
    let run = app.decide(json!({ "decision": "approve" })).await;
    assert_eq!(run["status"], "done", "{run:#}");
    assert_eq!(
        ["ok", "first", "shout", "look"].map(|stage| passed_on(&run, stage)),
        [vec!["it's a note.txt"], vec![], vec!["loud.txt"], vec!["chart.png"]]
    );

    let seen = |skill: &str| {
        let request = model.requests().into_iter().rfind(|request| speaker(request) == skill).unwrap();
        assert_eq!(request.tools(), Vec::<String>::new());
        (
            request.last_user().contains("quiet words"),
            request.last_user().contains("QUIET WORDS"),
            images(&request),
        )
    };
    assert_eq!(
        ["first", "second", "third"].map(seen),
        [(true, false, 0), (false, true, 1), (false, true, 0)]
    );
    assert!(model.requests().last().unwrap().last_user().starts_with("Compare loud.txt\n"));

    // A reused stage brings its file as it left it.
    home.write("workspace/loud.txt", "changed since");
    app.run(json!({ "message": "go", "pipeline": "p", "editor": { "only": "second", "reuse": run["id"] } }))
        .await;
    assert_eq!((model.count(), seen("second")), (4, (false, true, 1)));
}

#[tokio::test]
async fn the_bundled_example_makes_one_table_of_a_set_of_documents() {
    let (home, model) = scripted("", |request| {
        let asked = request.last_user();
        assert_eq!(asked.matches("[File ").count(), 1);
        let name = asked.split("[File \"").nth(1).unwrap().split('"').next().unwrap();
        let total = asked.split("Total: ").nth(1).unwrap().lines().next().unwrap();
        Answer::text(json!({ "file": name, "total": total }).to_string())
    })
    .await;
    let app = home.start().await;
    let files =
        [upload(&app, "märz.txt", "Total: 1,240").await, upload(&app, "april.md", "Total: =1+1").await];
    let mut request = json!({ "message": "the total", "pipeline": "documents-to-table", "files": files });
    app.run(request.clone()).await;
    let run = app.decide(json!({ "decision": "approve" })).await;
    assert_eq!(run["output"], "[documents.csv](documents.csv) has 2 rows.");
    let table = "\u{feff}file,total\r\nmärz.txt,\"1,240\"\r\napril.md,'=1+1\r\n";
    assert_eq!(String::from_utf8(download(&app, &run["files"][0]["id"]).await).unwrap(), table);

    request["files"] = json!([]);
    assert_mentions(&app.run(request.clone()).await["error"], "Attach the files");
    request["files"] = json!([upload(&app, "half.pdf", "%PDF-1.7\n1 0 obj\n<<").await]);
    assert_mentions(&app.run(request).await["error"], "Stage extract: Item 0: \"half.pdf\" cannot be read");
    assert_eq!(model.count(), 2);
}

#[tokio::test]
async fn check_knows_the_names_of_files() {
    let home = home();
    let stages = "stages:\n  - { id: a, skill: planner, input: '{{files}} {{files:message}}' }\n  - { id: b, skill: planner, input: '{{files:a}}' }\n";
    home.write("pipelines/p.yaml", stages);
    let printed = home.cli(&["check"]).await;
    assert!(printed.code == Some(1) && printed.stdout.contains("Add `a` to `after`"), "{printed:#?}");
    home.write("pipelines/p.yaml", stages.replace("id: b,", "id: b, after: [a],"));
    assert_eq!(home.cli(&["check"]).await.code, Some(0));
}
