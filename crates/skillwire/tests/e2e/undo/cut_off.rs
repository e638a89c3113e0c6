//! Calls that never end by themselves, and copies that cannot be made.

use skillwire_testkit::{events, eventually};

use super::*;

const HANGS: &str = "echo 2 > a; rm b; touch ready; sleep 600";

#[tokio::test]
async fn a_command_that_is_cancelled_times_out_or_loses_its_server_can_be_undone() {
    let (home, _model) = worker("").await;
    let stage = json!({ "id": "hang", "tool": "run_command", "args": { "command": HANGS }, "timeout": 2 });
    home.write("pipelines/slow.yaml", json!({ "stages": [stage] }).to_string());
    by_hand(&home, "echo 1 | tee a b");
    let before = workspace(&home);
    let mut app = home.start().await;
    for status in ["cancelled", "interrupted", "failed"] {
        let timed = json!({ "message": "go", "pipeline": "slow" });
        let run =
            app.post("/api/runs", if status == "failed" { timed } else { request(&[shell(HANGS)]) }).await;
        eventually("the command", async || home.path("workspace/ready").exists().then_some(())).await;
        if status == "cancelled" {
            assert_eq!(app.send("POST", &address(&run, "undo"), json!({})).await.0, 409);
            app.act(&run, "cancel", Value::Null).await;
        } else if status == "interrupted" {
            app.kill().await;
            app = home.start().await;
        }
        let run = app.stopped(&run).await;
        assert_eq!(run["status"], status);
        assert_eq!(
            summary(events(&run, "files.changed")[0]),
            ["changed a", "deleted b", "made ready"],
            "{status}"
        );
        undo(&app, &run).await;
        assert_eq!(workspace(&home), before, "{status}");
        assert!(tree(&home.path("files/.journals")).is_empty());
    }
}

#[tokio::test]
async fn nothing_is_changed_of_which_no_copy_can_be_kept() {
    let (home, _model) = worker("").await;
    by_hand(&home, "echo 1 > a");
    let before = workspace(&home);
    let blocked = home.write("files/.journals", "");
    let app = home.start().await;
    for call in [write("a", "2"), shell("echo 2 > a; rm a; true")] {
        let run = app.run(request(&[call])).await;
        assert_eq!(events(&run, "tool.finished")[0]["ok"], false);
        assert_mentions(&run["output"], "a was left as it is, because no copy could be kept for undo");
        assert_eq!(workspace(&home), before);
    }

    // The copy is made, and only storing it fails.
    std::fs::remove_file(blocked).unwrap();
    let _may_not_exist = std::fs::remove_dir(home.path("files/.drafts"));
    let blocked = home.write("files/.drafts", "");
    let run = work(&app, &[shell("rm a")]).await;
    assert_mentions(&events(&run, "step.notice")[0]["text"], "cannot be listed yet");
    std::fs::remove_file(blocked).unwrap();
    undo(&app, &run).await;
    assert_eq!(workspace(&home), before);
}
