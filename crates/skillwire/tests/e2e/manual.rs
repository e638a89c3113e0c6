//! The manual's examples, and its links.

use std::path::{Path, PathBuf};

use crate::support::*;

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn pages() -> Vec<PathBuf> {
    let docs = repository().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let top = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md"].map(|name| repository().join(name));
    docs.filter(|path| path.is_file()).chain(top).collect()
}

/// Each fenced block, with its language.
fn blocks(page: &Path) -> Vec<(String, String)> {
    let text = std::fs::read_to_string(page).unwrap();
    let fenced = text.split("\n```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    fenced.map(|(language, body)| (language.to_owned(), body.to_owned())).collect()
}

#[tokio::test]
async fn getting_started_works_as_written() {
    let (home, model) = scripted("", wrap).await;
    for (language, body) in blocks(&repository().join("docs/getting-started.md")) {
        if language == "yaml" {
            home.write(body.lines().next().unwrap().strip_prefix("# ~/.skillwire/").unwrap(), &body);
            continue;
        }
        for line in body.lines() {
            let words = shlex::split(line).unwrap();
            let printed = home.cli(&words[1..].iter().map(String::as_str).collect::<Vec<_>>()).await;
            assert_eq!(printed.code, Some(0), "{line}: {printed:#?}");
        }
    }
    assert_eq!(
        model.requests().iter().map(speaker).collect::<Vec<_>>(),
        ["standup", "planner", "summarizer"]
    );
}

#[tokio::test]
async fn every_example_of_a_configuration_skill_or_pipeline_passes_the_checks() {
    let schema = std::fs::read_to_string(repository().join("schemas/config.schema.json")).unwrap();
    let keys = serde_json::from_str::<serde_json::Value>(&schema).unwrap()["properties"].take();
    let mut checked = 0;
    for (page, (_, body)) in
        pages().iter().flat_map(|page| blocks(page).into_iter().map(move |block| (page, block)))
    {
        let first_key =
            body.lines().find(|line| !line.starts_with('#')).and_then(|line| line.split(':').next());
        let named = body
            .lines()
            .next()
            .and_then(|line| line.strip_prefix("# "))
            .filter(|name| name.ends_with(".yaml"));
        let file = match named.map(|name| name.trim_start_matches("~/.skillwire/")) {
            Some(file) => file,
            None if first_key.is_some_and(|key| keys.get(key).is_some()) => "config.yaml",
            None => continue,
        };
        let home = home();
        home.write(file, &body);
        let printed = home.cli(&["check"]).await;
        assert_eq!(
            printed.code,
            Some(0),
            "{}:\n{body}\n{}{}",
            page.display(),
            printed.stdout,
            printed.stderr
        );
        checked += 1;
    }
    assert!(checked >= 10);
}

#[test]
fn every_link_leads_somewhere() {
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{}: {link}", page.display());
            let slug = |heading: &str| {
                let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
                words.replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
            };
            let has_heading = || {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == anchor)
            };
            assert!(anchor.is_empty() || has_heading(), "{}: {link}", page.display());
        }
    }
}
