//! What the index leaves out, and how it follows the disk.

use std::fs;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use skillwire_catalog::ContextStrategy::{ModuleGraph, RelevantCode, RepositoryOverview};
use skillwire_context::Loader;

use crate::support::*;

const CODE: &str = "import hidden\ndef hidden(): pass";

/// Files count as unchanged only once their times are older than a file system's clock step.
fn let_times_settle() {
    std::thread::sleep(Duration::from_millis(2100));
}

#[test]
fn ignored_denied_and_protected_files_reach_no_strategy() {
    let mut project = Project::new(&[
        (".gitignore", "\u{feff}build/\r\n*.gen.py\r\n!kept.gen.py\r\n"),
        ("docs/.gitignore", "/draft.md"),
        ("docs/open.md", "widget"),
        ("kept.gen.py", "import os\ndef widget(): pass"),
    ]);
    project.deny(&["vault/", "README.md"]);
    for path in [
        "build/a.py",
        "x.gen.py",
        "docs/draft.md",
        ".env",
        "vault/a.py",
        "README.md",
        "home/a.py",
        "node_modules/a.py",
        "../a.py",
    ] {
        project.write(path, CODE);
    }
    #[cfg(unix)]
    for (target, link) in
        [("../a.py", "link.py"), ("..", "up"), ("../.env", "docs/env.md"), ("../../a.py", "docs/out.md")]
    {
        std::os::unix::fs::symlink(target, project.root.join(link)).unwrap();
    }
    for strategy in INDEXED {
        let page = project.load(strategy, "hidden widget");
        assert!(!page.sources.is_empty(), "{strategy:?}");
        assert_lacks(&page, &["hidden", "vault", "build", "draft", "home", ".env", "README", "x.gen"]);
    }
}

#[cfg(unix)]
#[test]
fn a_readme_that_links_out_of_the_workspace_is_not_read() {
    let project = Project::new(&[("../a.md", CODE)]);
    std::os::unix::fs::symlink("../a.md", project.root.join("README.md")).unwrap();
    assert_eq!(project.load(skillwire_catalog::ContextStrategy::Documentation, "x").text, "");
}

#[test]
fn the_rules_of_a_repository_around_the_workspace_hold_unless_they_ignore_all_of_it() {
    let project = Project::new(&[("../.git/info/exclude", "b.py"), ("../.gitignore", "/work/a.py")]);
    ["a.py", "b.py", "c.py"].iter().for_each(|path| project.write(path, CODE));
    assert_eq!(project.load(RelevantCode, "hidden").sources, ["c.py"]);
    project.write("../.gitignore", "*");
    assert_eq!(project.load(RelevantCode, "hidden").sources, ["a.py", "c.py"]);
}

#[test]
fn each_kind_of_change_is_seen_by_the_next_load() {
    let names =
        ["edited/a.py", "ignored/deep/a.py", "moved/deep/a.py", "removed/a.py", "denied/a.py", "added/a.py"];
    let mut project = Project::new(&names.map(|name| (name, "def apple(): pass")));
    project.write("ignored/.gitignore", "#### none");
    let_times_settle();
    assert_eq!(project.load(RelevantCode, "apple").sources.len(), 6);

    // The size and the time of modification stay the same.
    let modified = project.root.join(names[0]).metadata().unwrap().modified().unwrap();
    project.write(names[0], "def mango(): pass");
    fs::File::options()
        .write(true)
        .open(project.root.join(names[0]))
        .unwrap()
        .set_modified(modified)
        .unwrap();
    project.write("ignored/.gitignore", "deep/a.py");
    fs::rename(project.root.join("moved"), project.root.join("there")).unwrap();
    fs::remove_file(project.root.join(names[3])).unwrap();
    project.write("added/b.py", "def apple(): pass");
    let_times_settle();
    assert_eq!(project.load(RelevantCode, "mango").sources, [names[0]]);
    assert_eq!(
        project.load(RelevantCode, "apple").sources,
        ["added/a.py", "added/b.py", "denied/a.py", "there/deep/a.py"]
    );

    project.deny(&["denied"]);
    assert_lacks(&project.load(RepositoryOverview, "?"), &["denied", "moved/deep", "removed/a.py"]);
}

#[test]
fn a_large_workspace_is_read_in_the_background() {
    let project = Project::new(&[]);
    (0..2500).for_each(|n| project.write(&format!("p{}/f{n}.py", n % 50), format!("def name{n}(): pass")));
    let_times_settle();
    project.load(RelevantCode, "name7");
    project.write("p49/f2499.py", "def renamed(): pass");
    assert_eq!(project.load(RelevantCode, "renamed").sources, ["p49/f2499.py"]);
    assert_eq!(project.load_indexed(RelevantCode, "name2498").sources, ["p48/f2498.py"]);
    assert!(project.load(RelevantCode, "name2499").sources.is_empty());
}

fn path() -> impl Strategy<Value = String> {
    "(a/|docs/|a/b/)?(a|b|lib|mod|README)\\.(rs|py|ts|go|md)|(a/)?\\.gitignore"
}

fn text() -> impl Strategy<Value = String> {
    let piece = "fn a\\(\\) \\{\\}|mod [ab];|use (super|crate)?(::(\\{|super|a|b|é))*\\}?;|from \\.{0,4}[ab]? import [ab*]|def b\\(\\): 1|\
        import \"(\\.\\./|@/|\\./){0,3}[ab]?\"|a/|\\*\\.py|`{1,6}|a b|\\PC{0,60}";
    prop::collection::vec(piece, 0..12).prop_map(|pieces| pieces.join("\n"))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn an_index_that_followed_edits_equals_a_new_one_within_any_budget(
        edits in prop::collection::vec((path(), prop::option::weighted(0.8, text())), 1..12),
        budget in 0..1500usize,
    ) {
        let mut project = Project::new(&[]);
        project.budget = budget;
        for (path, text) in &edits {
            match text {
                Some(text) => project.write(path, text),
                None => drop(fs::remove_dir_all(project.root.join(path.split('/').next().unwrap()))),
            }
            project.load(ModuleGraph, "b");
        }
        for strategy in INDEXED {
            let (followed, new) = (project.load(strategy, "b"), project.load_with(&Loader::default(), strategy, "b"));
            prop_assert_eq!(followed.text, new.text);
        }
    }
}
