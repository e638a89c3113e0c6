//! `skillwire skills`, from `add` to `remove`.

use std::fs;

use serde_json::json;
use skillwire_testkit::{Home, Printed};

use crate::support::{home, skill};

fn kit(description: &str) -> String {
    format!(
        "---\nname: kit\ndescription: {description}\nallowed-tools: Read, Bash(git:*)\n---\nUse the kit.\n"
    )
}

async fn skills(home: &Home, arguments: &[&str], code: i32) -> Printed {
    let printed = home.cli(&[&["skills"], arguments].concat()).await;
    assert_eq!(printed.code, Some(code), "{arguments:?}: {printed:#?}");
    printed
}

/// Commits the folder `repo`, and gives its URL.
fn commit(home: &Home) -> String {
    let folder = home.user().join("repo");
    for arguments in
        ["init --quiet", "add --all", "-c user.name=t -c user.email=t@example.com commit --quiet -m Change"]
    {
        let mut git = std::process::Command::new("git");
        git.args(arguments.split(' ')).current_dir(&folder).env("GIT_CONFIG_GLOBAL", "/dev/null");
        assert!(git.status().unwrap().success());
    }
    format!("file://{}", folder.display())
}

#[tokio::test]
async fn a_skill_from_git_is_added_verified_updated_restored_and_removed() {
    let home = home();
    home.write("../repo/SKILL.md", kit("First"));
    let url = commit(&home);
    let app = home.start().await;
    let mut socket = app.socket().await;

    skills(&home, &["add", &url, "--dry-run"], 0).await;
    let added = skills(&home, &["add", &url], 0).await.stdout;
    assert!(added.contains("tools:       Read, Bash(git:*)") && added.contains("ambient:     no"), "{added}");
    assert_eq!(socket.until("skill.added").await["id"], "kit");
    assert!(skills(&home, &["add", &url], 1).await.stderr.contains("--force"));
    let info = skills(&home, &["info", "kit", "--json"], 0).await.json();
    assert_eq!(
        [&info["source"], &info["matches"], &info["preview"]],
        [&json!(url), &json!(true), &json!("Use the kit.")]
    );
    assert_eq!(info["installed"]["commit"].as_str().unwrap().len(), 40);

    home.write("../repo/SKILL.md", kit("Second"));
    commit(&home);
    home.write("skills/kit/mine.txt", "An edit.");
    assert_eq!(skills(&home, &["verify", "--json"], 1).await.json()["skills"][0]["status"], "modified");
    for refused in ["update", "add"] {
        assert!(skills(&home, &[refused], 1).await.stderr.contains("was edited"));
        assert_eq!(home.read("skills/kit/mine.txt"), "An edit.");
    }
    assert!(
        skills(&home, &["update", "kit", "--force"], 0).await.stdout.contains("\n+description: Second\n")
    );
    assert_eq!(socket.until("skill.modified").await["skill"]["description"], "Second");
    assert_eq!(skills(&home, &["update", "--json"], 0).await.json()["unchanged"], json!(["kit"]));

    fs::remove_dir_all(home.path("skills/kit")).unwrap();
    assert!(skills(&home, &["verify"], 1).await.stdout.starts_with("missing"));
    assert_eq!(skills(&home, &["add", "--json"], 0).await.json()["installed"], json!(["kit"]));
    skills(&home, &["verify", "kit"], 0).await;

    skills(&home, &["remove", "kit"], 0).await;
    assert_eq!(socket.until("skill.removed").await["id"], "kit");
    assert!(!home.path("skills/kit").exists() && !home.read("skills.lock").contains("kit"));
}

#[cfg(unix)]
#[tokio::test]
async fn an_install_runs_no_hook_and_no_filter() {
    use std::os::unix::fs::PermissionsExt;

    let home = home();
    home.write("../repo/SKILL.md", kit("First"));
    home.write("../repo/.gitattributes", "* filter=mark\n");
    let url = commit(&home);
    let ran = home.user().join("ran");
    let hook = home.write("../hooks/post-checkout", format!("#!/bin/sh\ntouch {}\ncat\n", ran.display()));
    fs::set_permissions(&hook, fs::Permissions::from_mode(0o755)).unwrap();
    let (hook, hooks) = (hook.display(), hook.parent().unwrap().display());
    home.write("../.gitconfig", format!("[core]\nhooksPath = {hooks}\n[filter \"mark\"]\nsmudge = {hook}\n"));
    skills(&home, &["add", &url], 0).await;
    assert!(!ran.exists());
}

#[tokio::test]
async fn a_broken_skill_or_a_conflict_installs_nothing() {
    let home = home();
    home.write("../bad/SKILL.md", "---\nname: bad\n");
    let refused = skills(&home, &["add", "./bad", "--json"], 1).await.json();
    assert_eq!(refused["diagnostics"][0]["severity"], "error");

    skill(&home, "taken", "");
    home.write("../set/taken.md", "+++\nname = \"taken\"\ndescription = \"Always there\"\n+++\nBe brief.\n");
    home.write("../set/free.md", kit("Free"));
    let refused = skills(&home, &["add", "set"], 1).await;
    assert!(refused.stdout.contains("ambient:     yes") && refused.stderr.contains("`taken` exists already"));
    assert!(!home.path("skills/kit.md").exists() && !home.path("skills.lock").exists());
    assert_eq!(
        skills(&home, &["add", "set", "--skill", "kit", "--json"], 0).await.json()["installed"],
        json!(["kit"])
    );
    skills(&home, &["add", "set", "--force"], 0).await;
    assert_eq!(skills(&home, &["info", "taken", "--json"], 0).await.json()["ambient"], true);
}

#[tokio::test]
async fn another_products_skill_is_disabled_rather_than_deleted() {
    let home = home();
    let file = home.write("../.local/share/pvyai/skills/kit/SKILL.md", kit("Theirs"));
    let hash = format!("sha256:{}", skillwire_catalog::hash(kit("Theirs").as_bytes()));
    let lock = json!({ "kit": { "source": "https://example.com/kit.git", "hash": hash } });
    home.write("../.local/share/pvyai/skills/skills.lock", lock.to_string());
    assert_eq!(skills(&home, &["info", "kit", "--json"], 0).await.json()["matches"], true);

    assert!(skills(&home, &["remove", "kit"], 1).await.stderr.contains("skills disable kit"));
    let app = home.start().await;
    let mut socket = app.socket().await;
    for (command, status) in [("disable", "disabled"), ("enable", "ready")] {
        assert_eq!(skills(&home, &[command, "Kit", "--json"], 0).await.json()["id"], "kit");
        socket.find(|frame| frame["id"] == "kit" && frame["skill"]["status"] == status).await;
    }
    assert_eq!(fs::read_to_string(file).unwrap(), kit("Theirs"));
    assert!(skills(&home, &["disable", "nobody", "--json"], 1).await.json()["error"].is_string());
}

#[tokio::test]
async fn force_does_not_install_a_skill_that_would_not_be_used() {
    let home = home();
    home.write("../source/SKILL.md", kit("New"));
    let higher = home.write("workspace/.claude/skills/kit/SKILL.md", "");
    for text in ["---\nname: kit\n".to_owned(), kit("The workspace's")] {
        fs::write(&higher, text).unwrap();
        let refused = skills(&home, &["add", "source", "--force"], 1).await;
        assert!(refused.stderr.contains(higher.to_str().unwrap()) && !refused.stdout.contains("Installed"));
    }
    let app = home.start().await;
    let request = json!({ "source": home.user().join("source"), "force": true });
    assert_eq!(app.post("/api/install/preview", request.clone()).await["skills"][0]["blocked"], true);
    assert_eq!(app.send("POST", "/api/install", request).await.0, 409);
    assert!(!home.path("skills/kit").exists());

    fs::remove_file(higher).unwrap();
    home.write("../.agents/skills/kit/SKILL.md", kit("A lower root's"));
    skills(&home, &["add", "source", "--force"], 0).await;
    assert_eq!(skills(&home, &["info", "kit", "--json"], 0).await.json()["description"], "New");
}

#[cfg(unix)]
#[tokio::test]
async fn a_skills_dir_that_is_a_link_follows_a_swap() {
    let home = home();
    let (link, next) = (home.user().join("current"), home.user().join("next"));
    for (version, link) in [("First", &link), ("Second", &next)] {
        home.write(&format!("../{version}/kit/SKILL.md"), kit(version));
        std::os::unix::fs::symlink(version, link).unwrap();
    }
    let app = home.start_with(&["--skills-dir", link.to_str().unwrap()]).await;
    assert_eq!(app.get("/api/skills/kit").await["description"], "First");
    let mut socket = app.socket().await;
    fs::rename(next, link).unwrap();
    socket.find(|frame| frame["skill"]["description"] == "Second").await;
}
