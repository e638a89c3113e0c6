//! The ways in which files really change.

use std::fs::File;
use std::io::Write;
use std::sync::{Arc, mpsc};
use std::thread::sleep;
use std::time::Duration;

use skillwire_registry::{scan, write_atomically};

use crate::support::{Disk, Live, PATIENCE, broken, description, ids, markdown, yaml};

/// Long enough for a load to start in the middle of a save.
const PAUSE: Duration = Duration::from_millis(25);

fn one_skill(path: &str) -> (Disk, Live) {
    let disk = Disk::new();
    disk.write(path, markdown("note", "first"));
    let live = Live::start(disk.roots(&["skills"]));
    (disk, live)
}

#[test]
fn no_way_of_saving_flickers() {
    for path in ["skills/note.md", "skills/note/SKILL.md"] {
        let (disk, mut live) = one_skill(path);
        let aside = format!("{path}~");

        disk.write(&aside, markdown("note", "renamed over")).rename(&aside, path);
        live.until_described("note", "renamed over");

        let mut file = File::create(disk.path(path)).unwrap();
        for part in markdown("note", "in parts").as_bytes().chunks(20) {
            sleep(PAUSE / 2);
            file.write_all(part).unwrap();
        }
        drop(file);
        live.until_described("note", "in parts");

        disk.rename(path, &aside);
        sleep(PAUSE);
        disk.write(path, markdown("note", "moved away first")).remove(&aside);
        live.until_described("note", "moved away first");

        live.assert_no_flicker("note");
    }
}

#[test]
fn a_broken_save_keeps_the_last_version_and_still_shadows() {
    let disk = Disk::new();
    disk.write("high/note.md", markdown("note", "first")).write("low/note.md", markdown("note", "low"));
    let mut live = Live::start(disk.roots(&["high", "low"]));
    for text in [&broken("renamed"), "", "-- a typo in the fence\n"] {
        disk.write("high/note.md", text);
        let catalog = live.until(|catalog| catalog.skills["note"].stale);
        assert_eq!(description(&catalog, "note"), Some("first"));
        assert_eq!(catalog.diagnostics.len(), 2);
        disk.write("high/note.md", markdown("note", "first"));
        live.until(|catalog| !catalog.skills["note"].stale && catalog.diagnostics.len() == 1);
    }
    disk.remove("high/note.md");
    assert!(live.until_described("note", "low").diagnostics.is_empty());
}

#[test]
fn a_new_folder_that_is_filled_at_once_is_loaded_and_watched() {
    let (disk, mut live) = one_skill("skills/note.md");
    for number in 0..100 {
        disk.write(&format!("skills/a/b/{number}/SKILL.md"), markdown(&format!("s{number}"), "new"));
    }
    live.until(|catalog| catalog.skills.len() == 101);
    disk.write("skills/a/b/7/SKILL.md", markdown("s7", "edited"));
    live.until_described("s7", "edited");
}

#[test]
fn a_renamed_folder_is_followed() {
    let (disk, mut live) = one_skill("skills/group/note/SKILL.md");
    disk.rename("skills/group", "skills/other");
    live.until(|catalog| catalog.skills["note"].skill.path == disk.path("skills/other/note/SKILL.md"));
    disk.write("skills/other/note/SKILL.md", markdown("note", "edited"));
    live.until_described("note", "edited");
    live.assert_no_flicker("note");
    disk.rename("skills/other", "outside");
    live.until_ids(&[]);
}

#[test]
fn a_git_checkout_that_changes_a_thousand_files_arrives_whole() {
    let disk = Disk::new();
    let commits = [("old", 0..1100), ("new", 100..1200)].map(|(version, numbers)| {
        disk.write("skills/all/.keep", "").remove("skills/all");
        for number in numbers {
            disk.write(&format!("skills/all/s{number}/SKILL.md"), markdown(&format!("s{number}"), version));
        }
        disk.commit("skills")
    });
    let sources = disk.roots(&["skills"]);
    let mut live = Live::start(sources.clone());
    for (commit, version) in commits.iter().zip(["old", "new"]) {
        disk.git("skills", &["checkout", "--quiet", commit]);
        let fresh = scan(&sources);
        assert_eq!((fresh.skills.len(), description(&fresh, "s500")), (1100, Some(version)));
        live.until(|catalog| *catalog == fresh);
    }
}

#[test]
fn a_root_may_be_missing_deleted_and_made_again() {
    let disk = Disk::new();
    let mut live = Live::start(disk.roots(&["a/b/skills"]));
    for gone in ["a/b/skills", "a/b", "a", "a/b/skills"] {
        disk.write("a/b/skills/note/SKILL.md", markdown("note", "made"));
        live.until_described("note", "made");
        // With no pause between the two.
        disk.remove(gone);
        disk.write("a/b/skills/note/SKILL.md", markdown("note", "made again"));
        live.until_described("note", "made again");
        disk.write("a/b/skills/note/SKILL.md", markdown("note", "edited"));
        live.until_described("note", "edited");
        disk.remove(gone);
        live.until_ids(&[]);
    }
}

#[test]
fn a_save_every_five_milliseconds_neither_starves_nor_flickers() {
    let (disk, mut live) = one_skill("skills/note.md");
    let mut during = 0;
    for number in 0..400 {
        disk.write("skills/note.md", markdown("note", &format!("save {number}")));
        sleep(Duration::from_millis(5));
        during += usize::from(description(&live.registry.catalog(), "note") != Some("first"));
    }
    live.until_described("note", "save 399");
    assert!(during > 1, "nothing was published until the saves ended");
    assert!(live.seen.iter().all(|catalog| ids(catalog) == ["note"]));
}

#[test]
fn nothing_is_published_for_what_changes_nothing() {
    let (disk, mut live) = one_skill("skills/note/SKILL.md");
    write_atomically(&disk.path("skills/note/SKILL.md"), markdown("note", "first").as_bytes()).unwrap();
    disk.write("skills/note/.SKILL.md.swp", "x").write("skills/node_modules/a.md", markdown("a", "clutter"));
    disk.write("skills/README.md", "# Skills\n").write("beside.md", markdown("b", "outside"));
    live.registry.refresh(&[disk.path("skills")]);
    write_atomically(&disk.path("skills/last.md"), markdown("last", "sentinel").as_bytes()).unwrap();
    let catalog = live.until_ids(&["last", "note"]);
    assert_eq!(live.seen.len(), 2);
    assert!(Arc::ptr_eq(&catalog.skills["note"].skill, &live.seen[0].skills["note"].skill));
}

#[test]
fn a_skill_bundles_files_while_it_has_some() {
    let (disk, mut live) = one_skill("skills/note/SKILL.md");
    assert!(!live.seen[0].skills["note"].bundles_files);
    disk.write("skills/note/references/more.md", "More.");
    live.until(|catalog| catalog.skills["note"].bundles_files);
    disk.remove("skills/note/references");
    live.until(|catalog| !catalog.skills["note"].bundles_files);
}

#[test]
fn a_volume_that_is_swapped_behind_links_is_followed() {
    let disk = Disk::new();
    disk.write("skills/..1/note.yaml", yaml("note", "first")).link("skills/..data", "..1");
    disk.link("skills/note.yaml", "..data/note.yaml");
    let mut live = Live::start(disk.roots(&["skills"]));
    disk.write("skills/..2/note.yaml", yaml("note", "second")).link("skills/..new", "..2");
    disk.rename("skills/..new", "skills/..data");
    disk.remove("skills/..1");
    live.until_described("note", "second");
    live.assert_no_flicker("note");
}

#[test]
fn a_root_that_is_a_link_can_be_pointed_elsewhere() {
    let disk = Disk::new();
    disk.write("v1/a.yaml", yaml("a", "one")).write("v2/a.yaml", yaml("a", "two")).link("skills", "v1");
    let mut live = Live::start(disk.roots(&["skills"]));
    disk.link("next", "v2").rename("next", "skills");
    live.until_described("a", "two");
    disk.write("v2/a.yaml", yaml("a", "three"));
    live.until_described("a", "three");
    live.assert_no_flicker("a");
}

#[test]
fn the_rest_of_the_home_and_the_workspace_reloads_too() {
    let disk = Disk::new();
    disk.write("system/a.yaml", yaml("a", "shared"));
    let mut live = Live::start(disk.everything());
    disk.write("home/directives.md", "Be brief.").write("work/AGENTS.md", "Use tabs.");
    live.until(|catalog| {
        [&*catalog.directives, &*catalog.workspace_instructions] == ["Be brief.", "Use tabs."]
    });
    disk.write("home/commands/go.md", "Go");
    live.until(|catalog| catalog.commands.contains_key("go"));
    disk.write("home/agents/ops/skills/b.yaml", yaml("b", "own"));
    live.until(|catalog| catalog.agents.get("ops").is_some_and(|skills| skills.keys().eq(["a", "b"])));
    disk.write("home/disabled-skills.txt", "a\n");
    live.until(|catalog| !catalog.skills["a"].enabled && !catalog.agents["ops"]["a"].enabled);
    disk.remove("home/agents/ops");
    live.until(|catalog| catalog.agents.is_empty());

    disk.write("work/pipelines/p.yml", "stages:\n  - { id: one, skill: a }\n");
    let valid = live.until(|catalog| catalog.pipelines.contains_key("p")).pipelines["p"].clone();
    disk.write("work/pipelines/p.yml", "stages: [");
    let kept = live.until(|catalog| catalog.pipelines["p"].disk_hash != valid.disk_hash);
    assert_eq!(kept.pipelines["p"].pipeline, valid.pipeline);
}

#[test]
fn a_refresh_returns_with_the_change_published() {
    let disk = Disk::new();
    let live = Live::start(disk.roots(&["skills"]));
    disk.link("alias", ".").write("skills/new/SKILL.md", markdown("new", "made"));
    live.registry.refresh(&[disk.path("alias/skills/new/SKILL.md")]);
    assert_eq!(ids(&live.registry.catalog()), ["new"]);
    disk.remove("skills/new");
    live.registry.refresh(&[disk.path("skills/new")]);
    assert!(live.registry.catalog().skills.is_empty());
}

#[test]
fn new_sources_reorder_the_roots_and_keep_last_versions() {
    let disk = Disk::new();
    disk.write("a/x.md", markdown("x", "a")).write("b/x.md", markdown("x", "b")).link("a/y", "../c/y");
    disk.write("c/y/SKILL.md", markdown("y", "linked"));
    let mut live = Live::start(disk.roots(&["a", "b"]));
    disk.write("b/x.md", broken("x"));
    live.registry.refresh(&[disk.path("b/x.md")]);
    live.registry.set_sources(disk.roots(&["b", "a", "c"]));
    let catalog = live.until_described("x", "b");
    assert!(catalog.skills["x"].stale && !catalog.diagnostics.contains_key(&disk.path("a/y")));
    live.registry.set_sources(disk.roots(&["a"]));
    live.until(|catalog| *catalog == scan(&disk.roots(&["a"])));
}

#[test]
fn a_watched_file_calls_back_once_for_each_new_content() {
    let (disk, live) = one_skill("skills/note.md");
    let (sender, contents) = mpsc::channel();
    let path = disk.path("config.yaml");
    live.registry.watch_file(path.clone(), move || drop(sender.send(std::fs::read_to_string(&path).ok())));
    for (text, is_new) in [("one", true), ("one", false), ("two", true)] {
        disk.write("config.yaml", text);
        if is_new {
            assert_eq!(contents.recv_timeout(PATIENCE).unwrap().as_deref(), Some(text));
        } else {
            live.registry.refresh(&[disk.path("config.yaml")]);
        }
    }
    disk.remove("config.yaml");
    assert_eq!(contents.recv_timeout(PATIENCE).unwrap(), None);
}
