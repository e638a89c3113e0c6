use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use skillwire_protocol::{ApprovalKind, PreviewFormat, Tier};
use skillwire_tools::GrantRequest;

use crate::support::*;

async fn read(fixture: &Fixture, path: &str) -> Result<String, String> {
    fixture.call("read_file", json!({ "path": path })).await
}

async fn write(fixture: &Fixture, path: &str) -> Result<String, String> {
    fixture.call("write_file", json!({ "path": path, "content": "new" })).await
}

async fn edit(fixture: &Fixture, path: &str, old: &str, new: &str) -> Result<String, String> {
    fixture.call("edit_file", json!({ "path": path, "old_text": old, "new_text": new })).await
}

#[tokio::test]
async fn a_file_is_written_edited_listed_and_deleted() {
    let fixture = Fixture::new();
    write(&fixture, "a/b/ü.txt").await.unwrap();
    edit(&fixture, "a/b/ü.txt", "ew", "ow").await.unwrap();
    assert_eq!(
        read(&fixture, fixture.root.join("work/a/../a/b/ü.txt").to_str().unwrap()).await.unwrap(),
        "now"
    );
    assert_eq!(
        fixture.call("list_directory", json!({})).await.unwrap(),
        "a/\nnotes.txt\n[Not listed, because no tool may read them: 1.]"
    );
    assert!(
        fixture.call("file_info", json!({ "path": "a/b/ü.txt" })).await.unwrap().contains(r#""bytes":3"#)
    );
    assert_fails(fixture.call("delete_file", json!({ "path": "a" })).await, "not empty");
    fixture.call("delete_file", json!({ "path": "a/b/ü.txt" })).await.unwrap();
    assert_eq!(
        fixture.call("list_directory", json!({ "path": "a/b" })).await.unwrap(),
        "The folder is empty."
    );
}

#[tokio::test]
async fn nothing_outside_the_workspace_is_reached_until_it_is_allowed() {
    let mut fixture = Fixture::new();
    fixture.link("work/door", "../outside");
    fixture.link("work/dangling", "../outside/made.txt");
    let absolute = fixture.root.join("outside/file.txt");
    let paths = [
        "../outside/file.txt",
        "door/file.txt",
        "missing/../../outside/file.txt",
        absolute.to_str().unwrap(),
    ];
    for path in paths.into_iter().chain(["dangling", "../work-other/file.txt"]) {
        assert_fails(read(&fixture, path).await, "outside the workspace");
        assert_fails(write(&fixture, path).await, "outside the workspace");
    }
    assert!(!fixture.has("outside/made.txt"));

    fixture.config.filesystem.allowed_paths = vec!["../outside".into()];
    for path in paths {
        assert_eq!(read(&fixture, path).await.unwrap(), "classified");
    }
}

#[tokio::test]
async fn a_link_that_appears_after_the_check_leads_nowhere() {
    let fixture = Fixture::new();
    let grant = fixture.grant();
    let writing = prepare(&grant, "write_file", json!({ "path": "later/file.txt", "content": "x" })).unwrap();
    let reading = prepare(&grant, "read_file", json!({ "path": "soon.txt" })).unwrap();
    fixture.link("work/later", "../outside");
    fixture.link("work/soon.txt", ".env");
    assert!(!writing.run().await.ok);
    assert!(!reading.run().await.ok);
    assert_eq!(fixture.read("outside/file.txt"), "classified");
}

#[tokio::test]
async fn denied_files_stay_hidden_under_every_name() {
    let mut fixture = Fixture::new();
    let absolute = fixture.root.join("work/by-path.txt").display().to_string();
    fixture.config.filesystem.deny_patterns = strings(&["secrets/", "*.pem", "./top.txt", &absolute]);
    let denied =
        ["sub/.ENV", ".env.local", "prod.env", "Secrets/.env.example", "k.pem", "top.txt", "by-path.txt"];
    denied.iter().for_each(|path| drop(fixture.write(&format!("work/{path}"), "classified")));
    fixture.link("work/alias", ".env");
    fixture.link("work/.env.linked", "sub/values.txt");
    fixture.write("work/sub/values.txt", "classified");
    for path in
        denied.into_iter().chain([".env", "alias", ".env.linked", "sub/values.txt", "sub/../.env", ".env/"])
    {
        assert_fails(read(&fixture, path).await, "deny_patterns");
        assert_fails(write(&fixture, path).await, "deny_patterns");
        assert_fails(fixture.call("file_info", json!({ "path": path })).await, "deny_patterns");
    }
    let notes = "[Not searched, because they are links that lead to no file that may be read: alias.]\n\
        [Not searched, because no tool may read them: 10.]";
    let search = async |arguments| fixture.call("search_files", arguments).await.unwrap();
    assert_eq!(search(json!({ "pattern": "classified" })).await, format!("No matches.\n{notes}"));
    assert_eq!(search(json!({ "glob": "*" })).await, format!("notes.txt\n{notes}"));
    assert_eq!(
        fixture.call("list_directory", json!({})).await.unwrap(),
        "notes.txt\nsub/\n[Not listed, because no tool may read them: 9.]"
    );
    write(&fixture, ".env.example").await.unwrap();
}

#[tokio::test]
async fn the_home_is_closed_even_inside_the_workspace() {
    let mut fixture = Fixture::new();
    fixture.places.workspace = fixture.root.clone();
    for path in ["home/token", "home/config.yaml", "HOME/db/main.db", "home/directives.md"] {
        assert_fails(read(&fixture, path).await, "Skillwire's own");
        assert_fails(write(&fixture, path).await, "Skillwire's own");
    }
    assert!(
        fixture.call("search_files", json!({ "glob": "token" })).await.unwrap().starts_with("No matches.")
    );

    fixture.config.filesystem.allowed_paths = vec!["/".into()];
    assert_fails(read(&fixture, "/proc/self/cmdline").await, "Skillwire's own");

    fixture.places.workspace = fixture.root.join("home/workspace");
    write(&fixture, "fine.txt").await.unwrap();
    assert_fails(read(&fixture, "../token").await, "Skillwire's own");
}

#[tokio::test]
async fn skills_pipelines_and_git_are_read_only_whether_they_exist_or_not() {
    let fixture = Fixture::new();
    fixture.write("work/shared/skills/a/SKILL.md", "skill");
    fixture.link("work/.claude", "shared");
    fixture.link("work/hooks", ".git/hooks");
    let paths = [
        ".skillwire/skills/new.yaml",
        ".Skillwire/Pipelines/p.yaml",
        "shared/skills/a/SKILL.md",
        ".git/config",
    ];
    for path in paths.into_iter().chain(["sub/.GIT/config", "hooks/pre-commit", ".claude/skills/b.md"]) {
        assert_fails(write(&fixture, path).await, "read-only");
    }
    assert_fails(
        fixture.call("delete_file", json!({ "path": "shared/skills/a/SKILL.md" })).await,
        "read-only",
    );
    assert!(fixture.call("delete_file", json!({ "path": ".claude" })).await.is_err());
    assert!(write(&fixture, ".skillwire").await.is_err());
    assert!(!fixture.has("work/.skillwire") && !fixture.has("work/.git"));
    assert_eq!(read(&fixture, ".claude/skills/a/SKILL.md").await.unwrap(), "skill");
}

#[test]
fn a_change_to_agents_md_waits_in_every_tier() {
    let fixture = Fixture::new();
    fixture.link("work/AGENTS.md", "notes.txt");
    let grant =
        fixture.toolset().grant(&GrantRequest { tier: Tier::Autonomous, ..Default::default() }).unwrap();
    let approval = |path| {
        prepare(&grant, "write_file", json!({ "path": path, "content": "" }))
            .unwrap()
            .approval(&Default::default())
    };
    for path in ["AGENTS.md", "agents.md", "notes.txt"] {
        assert_eq!(approval(path), Some(ApprovalKind::SingleCall), "{path}");
    }
    assert_eq!(approval("other.txt"), None);
    let deletion = prepare(&grant, "delete_file", json!({ "path": "AGENTS.md" })).unwrap();
    assert_eq!(deletion.approval(&Default::default()), Some(ApprovalKind::SingleCall));
}

#[tokio::test]
async fn a_preview_is_the_diff_and_changes_nothing() {
    let fixture = Fixture::new();
    let arguments = json!({ "path": "notes.txt", "old_text": "two", "new_text": "three" });
    let preview = prepare(&fixture.grant(), "edit_file", arguments).unwrap().preview().await;
    assert_eq!((preview.title.as_str(), preview.format), ("Edit notes.txt", PreviewFormat::Diff));
    assert!(preview.text.ends_with(" one\n-two\n+three\n"), "{}", preview.text);
    assert_eq!(fixture.read("work/notes.txt"), "one\ntwo\n");
}

#[tokio::test]
async fn an_edit_keeps_line_ends_the_byte_order_mark_the_mode_and_links() {
    let fixture = Fixture::new();
    let path = fixture.write("work/run.sh", "\u{feff}a\r\nb\r\nc\r\n");
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o750)).unwrap();
    fixture.link("work/alias", "run.sh");
    edit(&fixture, "alias", "a\nb", "x\ny\nz").await.unwrap();
    assert_eq!(fixture.read("work/run.sh"), "\u{feff}x\r\ny\r\nz\r\nc\r\n");
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o750);
}

#[tokio::test]
async fn bad_calls_say_why_and_lose_nothing() {
    let fixture = Fixture::new();
    fixture.write("work/latin.txt", b"caf\xe9");
    assert!(
        std::process::Command::new("mkfifo").arg(fixture.root.join("work/pipe")).status().unwrap().success()
    );
    fixture.link("work/loop", "loop");
    assert_fails(edit(&fixture, "notes.txt", "o", "0").await, "occurs 2 times");
    assert_fails(edit(&fixture, "notes.txt", "four", "4").await, "not in the file");
    assert_fails(edit(&fixture, "latin.txt", "c", "k").await, "not UTF-8");
    assert_fails(read(&fixture, "pipe").await, "not a regular file");
    assert_fails(read(&fixture, "loop").await, "Cannot read");
    assert_fails(read(&fixture, ".").await, "is a folder");
    assert_fails(read(&fixture, "absent").await, "does not exist");
    assert_fails(read(&fixture, &"a/".repeat(3000)).await, "longer than");
    assert_fails(fixture.call("write_file", json!({ "path": "notes.txt" })).await, "needs `content`");
    let append = json!({ "path": "notes.txt", "content": "x", "append": true });
    assert_fails(fixture.call("write_file", append).await, "unknown field `append`");
    assert_eq!(fixture.read("work/notes.txt"), "one\ntwo\n");
}

#[tokio::test]
async fn a_long_file_comes_in_pages() {
    let fixture = Fixture::new();
    fixture.write("work/long.txt", (1..=20_000).map(|line| format!("{line:09}\n")).collect::<String>());
    assert!(
        read(&fixture, "long.txt")
            .await
            .unwrap()
            .ends_with("[Lines 1 to 6553 of 20000. Continue with offset 6554.]")
    );
    let last = fixture.call("read_file", json!({ "path": "long.txt", "offset": 20_000 })).await;
    assert_eq!(last.unwrap(), "000020000\n");
}

#[tokio::test]
async fn search_finds_lines_and_skips_what_git_ignores() {
    let fixture = Fixture::new();
    for path in ["src/a.rs", "src/b.txt", "target/c.rs", ".git/d.rs"] {
        fixture.write(&format!("work/{path}"), "first\nNeedle\n");
    }
    fixture.write("work/.gitignore", "target\n");
    let found = fixture
        .call("search_files", json!({ "pattern": "^needle", "glob": "*.rs", "ignore_case": true }))
        .await;
    assert_eq!(found.unwrap().lines().next(), Some("src/a.rs:2: Needle"));
    let found = fixture.call("search_files", json!({ "glob": "*.rs" })).await.unwrap();
    assert_eq!(
        found,
        "src/a.rs\n[Not searched, because a .gitignore or .ignore lists them (set include_ignored): target.]"
    );
    let found = fixture.call("search_files", json!({ "glob": "*.rs", "include_ignored": true })).await;
    assert_eq!(found.unwrap(), "src/a.rs\ntarget/c.rs");
    fixture.write("work/src/b.txt", "first\r\nNeedle\r\nlast");
    for pattern in ["^Needle$", r"\ANeedle\z", "(?-m)^Needle$", r"\bNe+dle\b"] {
        let found = fixture.call("search_files", json!({ "pattern": pattern, "path": "src/b.txt" })).await;
        assert_eq!(found.unwrap(), "src/b.txt:2: Needle", "{pattern}");
    }
}

#[tokio::test]
async fn skill_files_are_confined_to_the_skill() {
    let fixture = Fixture::new();
    let (largest, longer) = ("x".repeat(256 * 1024), "x".repeat(256 * 1024 + 1));
    let files =
        [("references/a.md", "guide"), (".env", "classified"), ("largest", &largest), ("huge", &longer)];
    let grant = fixture.grant_for(&fixture.bundling(&files));
    fixture.write("home/skills/kit/image.png", b"\x89PNG\r\n");
    fixture.link("home/skills/kit/out", "../../token");
    let read = async |path: &str| call(&grant, "read_skill_file", json!({ "path": path })).await;
    assert_eq!(read("references/a.md").await.unwrap(), "guide");
    assert_eq!(read("references").await.unwrap(), "a.md");
    assert_eq!(read("largest").await.unwrap(), largest);
    assert!(read("huge").await.unwrap().ends_with("Continue with offset 1 and column 262145.]"));
    assert!(read("image.png").await.unwrap().contains("is an image"));
    for path in ["../../token", "out", ".env", "../../../work/notes.txt"] {
        assert_fails(read(path).await, "outside the skill's directory");
    }
}

#[tokio::test]
async fn the_todo_tool_keeps_a_markdown_list() {
    let fixture = Fixture::new();
    let items = json!([{ "text": "plan", "status": "done" }, { "text": "write\nit", "status": "in_progress" }, { "text": "test" }]);
    fixture.call("todo", json!({ "items": items })).await.unwrap();
    let expected = "# Tasks\n\n- [x] plan\n- [ ] write it (in progress)\n- [ ] test\n";
    assert_eq!(fixture.read("work/.skillwire/tasks/todo.md"), expected);
}
