//! Documentation.

use skillwire_catalog::ContextStrategy::Documentation;

use crate::support::*;

#[test]
fn the_readme_leads_and_the_page_that_matches_follows() {
    let long = "Nothing of note.\n".repeat(1000);
    let mut project = Project::new(&[
        ("Readme.rst", &format!("Welcome\n{long}")),
        ("docs/a.md", &long),
        ("docs/logo.png", "picture"),
        ("lib/Doc/deploy.md", "Ship with rsync."),
        ("src/notes.md", "How to deploy"),
    ]);
    project.budget = 3000;
    let page = project.load(Documentation, "how do I deploy?");
    assert_eq!(page.sources, ["Readme.rst", "lib/Doc/deploy.md", "docs/a.md"]);
    assert_has(&page, &["Welcome", "- docs/a.md\n- lib/Doc/deploy.md\n", "Ship with rsync.", "[cut]"]);
    assert_lacks(&page, &["logo", "notes.md"]);
    assert!(page.truncated);
}

#[test]
fn nothing_to_load_is_explained() {
    let project = Project::new(&[]);
    assert_eq!(
        project.load(Documentation, "x").note.unwrap(),
        "The workspace has no README and no docs folder."
    );
    project.write("README.md", b"caf\xe9");
    assert!(
        project.load(Documentation, "x").note.unwrap().contains("README.md as text: line 1 is not UTF-8")
    );
}

#[cfg(unix)]
#[test]
fn a_readme_may_be_a_link_within_the_workspace() {
    let project = Project::new(&[("packages/core/README.md", "The core")]);
    std::os::unix::fs::symlink("packages/core/README.md", project.root.join("README.md")).unwrap();
    assert_has(&project.load(Documentation, "x"), &["The core"]);
}
