//! DiffOnly, and that it runs nothing which a repository configures.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use skillwire_catalog::ContextStrategy::DiffOnly;

use crate::support::*;

impl Project {
    /// Plain git, which may fail.
    fn try_git(&self, arguments: &[&str]) -> std::process::Output {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir(&self.root);
        git.args(["-c", "user.name=Tester", "-c", "user.email=tester@example.com"])
            .args(arguments)
            .output()
            .unwrap()
    }

    fn git(&self, arguments: &[&str]) -> String {
        let output = self.try_git(arguments);
        assert!(output.status.success(), "{arguments:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn commit(&self, message: &str) {
        self.git(&["add", "--all", "--force"]);
        self.git(&["commit", "--allow-empty", "--message", message]);
    }
}

fn repository(files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    project.git(&["init"]);
    project.commit("First");
    project
}

#[test]
fn both_diffs_and_five_commits_are_loaded() {
    let project = repository(&[
        ("a b.txt", "old\n"),
        ("[é].txt", "old\n"),
        ("touched.txt", "same\n"),
        ("from.txt", "moves\n"),
    ]);
    (2..=6).for_each(|n| project.commit(&format!("Change {n}")));
    assert_eq!(project.load(DiffOnly, "?").note.unwrap(), "There are no changes and no new files.");
    project.write("a b.txt", "unstaged\n");
    project.write("[é].txt", "staged\n");
    project.git(&["add", ":(literal)[é].txt"]);
    project.git(&["mv", "from.txt", "to.txt"]);
    fs::remove_file(project.root.join("touched.txt")).unwrap();
    project.write("touched.txt", "same\n");
    let index = fs::read(project.root.join(".git/index")).unwrap();
    let page = project.load(DiffOnly, "?");
    assert_has(
        &page,
        &[
            "Unstaged:\n```\ndiff --git a/a b.txt",
            "-old\n+unstaged",
            "Staged:\n```\ndiff --git a/[é].txt",
            "+staged",
        ],
    );
    assert_has(&page, &["rename to to.txt", "Tester: Change 6\n", "Change 2"]);
    assert_lacks(&page, &["First", "touched"]);
    assert_eq!(fs::read(project.root.join(".git/index")).unwrap(), index);
}

#[test]
fn new_files_are_loaded_unless_they_are_ignored_or_denied() {
    let project = repository(&[(".gitignore", "*.log\n")]);
    project.write("src/new.rs", "fn fresh() {}\n");
    project.write("picture.png", "PNG\0\0bytes");
    project.write("debug.log", "ignored text");
    project.write(".env", "denied text");
    std::os::unix::fs::symlink("debug.log", project.root.join("link")).unwrap();
    let page = project.load(DiffOnly, "?");
    assert_has(&page, &["Untracked files:", "- picture.png", "new file src/new.rs\nfn fresh() {}"]);
    assert_lacks(&page, &["bytes", "ignored text", "denied text", ".env"]);
}

#[test]
fn the_model_is_told_which_diffs_a_filter_would_change() {
    let project = repository(&[(".gitattributes", "*.bin filter=upper\n")]);
    project.git(&["config", "filter.upper.clean", "tr a-z A-Z"]);
    project.write("a.bin", "content\n");
    project.commit("Filtered");
    fs::remove_file(project.root.join("a.bin")).unwrap();
    project.write("a.bin", "content\n");
    let page = project.load(DiffOnly, "?");
    assert_has(&page, &["may show false changes:\n- a.bin"]);
}

#[test]
fn a_huge_diff_does_not_push_out_a_small_one() {
    let mut project = repository(&[("a.txt", ""), ("z.txt", "")]);
    project.write("a.txt", "line\n".repeat(100_000));
    project.write("z.txt", "small\n");
    project.budget = 2000;
    let page = project.load(DiffOnly, "?");
    assert_has(&page, &["+small", "+line"]);
    assert!(page.truncated);
}

#[test]
fn denied_and_ignored_files_stay_out_of_diffs() {
    let secrets = [".env", "keys/a.pem", "local.yaml", "home/config.yaml", "was-folder/.env", "renamed.env"];
    let mut project = repository(&secrets.map(|path| (path, "SECRET before\n")));
    project.deny(&["*.pem"]);
    project.write(".gitignore", "local.yaml\n");
    project.git(&["rm", "--cached", "local.yaml"]);
    project.git(&["rm", "-r", "was-folder", "renamed.env"]);
    project.write("was-folder", "a file now\n");
    project.write("keys/a.pem", "SECRET staged\n");
    project.git(&["add", "--all"]);
    [".env", "home/config.yaml"].iter().for_each(|path| project.write(path, "SECRET unstaged\n"));
    let page = project.load(DiffOnly, "?");
    assert_has(&page, &["+a file now"]);
    assert_lacks(&page, &["SECRET", ".env", ".pem"]);
    assert_eq!(page.note.unwrap(), "Changes to denied or ignored files are left out: 6.");
}

#[test]
fn a_workspace_inside_a_repository_sees_only_its_own_part() {
    let project = Project::new(&[("a.txt", "one\n"), ("../b.txt", "one\n")]);
    project.git(&["init", ".."]);
    project.commit("Both");
    project.write("../b.txt", "OUTSIDE\n");
    project.commit("OUTSIDE");
    project.write("../b.txt", "OUTSIDE again\n");
    project.write("a.txt", "two\n");
    let page = project.load(DiffOnly, "?");
    assert_has(&page, &["diff --git a/a.txt", "+two", "Both"]);
    assert_lacks(&page, &["OUTSIDE", "b.txt"]);
}

#[test]
fn a_repository_may_be_absent_new_or_pointed_elsewhere() {
    let project = Project::new(&[("a.txt", "new\n"), ("../other/a.txt", "OUTSIDE\n")]);
    let no_tree = "No changes can be shown, because the workspace is not in a git working tree.";
    assert_eq!(project.load(DiffOnly, "?").note.unwrap(), no_tree);
    project.git(&["init"]);
    project.git(&["add", "a.txt"]);
    assert_has(&project.load(DiffOnly, "?"), &["+new"]);
    project.git(&["config", "core.worktree", project.outside.join("other").to_str().unwrap()]);
    assert_eq!(project.load(DiffOnly, "?").note.unwrap(), no_tree);
}

/// Configures a program that leaves a mark. A load must leave none, and plain git with these arguments must.
fn assert_not_run(plain: &[&str], configure: impl FnOnce(&Project, &str)) -> skillwire_context::Page {
    let project = repository(&[("a.txt", "old\n"), (".gitattributes", "*.txt diff=x filter=a=b.C\n")]);
    let (program, mark) = (project.outside.join("program"), project.outside.join("mark"));
    // Written by another process: a file that any thread of this one holds open cannot be run.
    project.write("../source", format!("#!/bin/sh\ntouch '{}'\nexit 1\n", mark.display()));
    assert!(Command::new("cp").arg(project.outside.join("source")).arg(&program).status().unwrap().success());
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    project.write("a.txt", "new\n");
    configure(&project, program.to_str().unwrap());

    let page = project.load(DiffOnly, "?");
    assert!(!mark.exists(), "the load ran it");
    let output = project.try_git(plain);
    assert!(mark.exists(), "plain git does not run it either, so this proves nothing: {output:?}");
    page
}

#[test]
fn no_configured_program_is_run() {
    for key in [
        "diff.external",
        "diff.x.command",
        "diff.x.textconv",
        "filter.a=b.C.clean",
        "filter.a=b.C.process",
        "core.fsmonitor",
    ] {
        let page = assert_not_run(&["diff"], |project, program| {
            // From an included file, so that reading `.git/config` alone would not find it.
            project.git(&["config", "--file", ".git/more", key, program]);
            project.git(&[
                "config",
                "--file",
                ".git/more",
                "filter.a=b.C.required",
                &key.starts_with("filter").to_string(),
            ]);
            project.git(&["config", "include.path", "more"]);
        });
        assert_has(&page, &["-old\n+new"]);
    }
}

#[test]
fn no_hook_is_run() {
    let page = assert_not_run(&["status"], |project, program| {
        fs::create_dir_all(project.root.join(".git/hooks")).unwrap();
        std::os::unix::fs::symlink(program, project.root.join(".git/hooks/post-index-change")).unwrap();
        let touched = fs::File::options().write(true).open(project.root.join(".gitattributes")).unwrap();
        touched.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1)).unwrap();
    });
    assert_has(&page, &["+new"]);
}

#[test]
fn no_signature_is_checked() {
    let page = assert_not_run(&["log"], |project, program| {
        let signature = "\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----\n\n";
        project.write(
            "../commit",
            project.git(&["cat-file", "commit", "HEAD"]).replacen("\n\n", signature, 1) + "\n",
        );
        project.git(&[
            "update-ref",
            "HEAD",
            &project.git(&["hash-object", "-w", "-t", "commit", "../commit"]),
        ]);
        project.git(&["config", "gpg.program", program]);
        project.git(&["config", "log.showSignature", "true"]);
    });
    assert_has(&page, &["First"]);
}

#[test]
fn no_submodule_is_entered() {
    let page = assert_not_run(&["diff"], |project, program| {
        project.write("sub/a.txt", "old\n");
        project.write("sub/.gitattributes", "*.txt filter=own\n");
        for step in [&["init"][..], &["add", "."], &["commit", "-m", "Inner"]] {
            project.git(&[&["-C", "sub"], step].concat());
        }
        project.git(&["add", "sub"]);
        project.git(&["config", "diff.submodule", "diff"]);
        project.git(&["-C", "sub", "config", "filter.own.clean", program]);
        project.write("sub/a.txt", "INN\n");
    });
    assert_has(&page, &["+new", "+Subproject commit"]);
    assert_lacks(&page, &["INN"]);
}

#[test]
fn no_missing_object_is_fetched() {
    let page = assert_not_run(&["diff"], |project, program| {
        let blob = project.git(&["rev-parse", "HEAD:a.txt"]);
        fs::remove_file(project.root.join(".git/objects").join(&blob[..2]).join(&blob[2..])).unwrap();
        for (key, value) in [("url", "."), ("promisor", "true"), ("uploadpack", program)] {
            project.git(&["config", &format!("remote.origin.{key}"), value]);
        }
    });
    assert!(page.note.unwrap().starts_with("No changes can be shown, because git says"));
}
