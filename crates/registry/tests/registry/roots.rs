//! Which file wins, and what is refused.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use skillwire_protocol::Severity;
use skillwire_registry::{MAX_DEPTH, MAX_ENTRIES, scan, seed_bundled, write_atomically};

use crate::support::{Disk, broken, description, ids, markdown, yaml};

#[test]
fn the_first_root_wins_and_the_rest_are_shadowed() {
    let disk = Disk::new();
    disk.write("high/z/SKILL.md", markdown("same", "high")).write("low/a.yaml", yaml("Same", "low"));
    let catalog = scan(&disk.roots(&["missing", "high", "low", "high"]));
    assert_eq!(description(&catalog, "same"), Some("high"));
    assert_eq!(disk.problems(&catalog), ["low/a.yaml: shadowed"]);
}

#[test]
fn a_broken_file_shadows_lower_roots_but_not_its_neighbours() {
    let disk = Disk::new();
    disk.write("high/a.md", broken("hidden")).write("low/a.md", markdown("hidden", "low"));
    disk.write("high/b.md", broken("shown")).write("high/c.md", markdown("shown", "sound"));
    let catalog = scan(&disk.roots(&["high", "low"]));
    assert_eq!(ids(&catalog), ["shown"]);
    assert!(disk.problems(&catalog).contains(&"low/a.md: shadowed".to_owned()));
}

#[test]
fn a_file_of_another_kind_shadows_nothing() {
    let disk = Disk::new();
    disk.write("high/deploy.yaml", "name: deploy\non: push\njobs: {}\n").write("high/notes.md", "# Notes\n");
    disk.write("low/deploy.yaml", yaml("deploy", "low")).write("low/notes.yaml", yaml("notes", "low"));
    let catalog = scan(&disk.roots(&["high", "low"]));
    assert_eq!(ids(&catalog), ["deploy", "notes"]);
    assert_eq!(disk.problems(&catalog), ["high/deploy.yaml: not-a-skill"]);
}

#[test]
fn one_file_in_nested_roots_is_one_skill() {
    let disk = Disk::new();
    disk.write("outer/inner/nameless/SKILL.md", "Do it.\n").link("outer/alias", "inner/nameless");
    disk.link("other", "outer");
    let catalog = scan(&disk.roots(&["outer/inner/nameless", "other", "outer/inner"]));
    assert_eq!(ids(&catalog), ["nameless"]);
    assert!(disk.problems(&catalog).iter().all(|problem| !problem.ends_with("shadowed")));
}

#[test]
fn a_link_lends_its_rank_to_its_target() {
    let disk = Disk::new();
    disk.write("middle/a.md", markdown("same", "middle")).write("low/a/SKILL.md", markdown("same", "low"));
    disk.link("high/a", "../low/a");
    let catalog = scan(&disk.roots(&["high", "middle", "low"]));
    assert_eq!(description(&catalog, "same"), Some("low"));
    assert_eq!(disk.problems(&catalog), ["middle/a.md: shadowed"]);
}

#[test]
fn an_agent_sees_its_own_skills_over_the_shared_ones() {
    let disk = Disk::new();
    disk.write("work/skills/a.yaml", yaml("a", "shared")).write("work/skills/b.yaml", yaml("b", "shared"));
    disk.write("home/agents/default/skills/a.yaml", yaml("a", "default"));
    disk.write("home/agents/ops/skills/b.yaml", yaml("b", "ops")).write("home/agents/bare/notes.txt", "");
    let catalog = scan(&disk.everything());
    assert_eq!([description(&catalog, "a"), description(&catalog, "b")], [Some("default"), Some("shared")]);
    assert!(catalog.agents.keys().eq(["ops"]));
    assert!(catalog.agents["ops"].values().map(|entry| &entry.skill.description).eq(["shared", "ops"]));
}

#[test]
fn a_bundled_skill_ranks_last_until_it_is_edited_and_stays_deleted() {
    let disk = Disk::new();
    seed_bundled(&disk.path("home")).unwrap();
    disk.write("system/planner.yaml", yaml("planner", "system")).write("home/skills/SKILL.md", "Stray.\n");
    let catalog = scan(&disk.everything());
    assert_eq!(description(&catalog, "planner"), Some("system"));
    assert!(catalog.skills["coder"].bundled);

    disk.write("home/skills/planner.yaml", disk.read("home/skills/planner.yaml") + "# Mine now.\n");
    disk.remove("home/skills/coder.yaml");
    seed_bundled(&disk.path("home")).unwrap();
    let catalog = scan(&disk.everything());
    assert_eq!(catalog.skills["planner"].skill.path, disk.path("home/skills/planner.yaml"));
    assert!(!catalog.skills["planner"].bundled && !catalog.skills.contains_key("coder"));
}

#[test]
fn loads_commands_pipelines_and_instructions() {
    let disk = Disk::new();
    let pipeline = |skill: &str| format!("stages:\n  - {{ id: one, skill: {skill} }}\n");
    disk.write("work/commands/Ship.md", "Ship $1").write("home/commands/ship.md", "Other");
    disk.write("work/pipelines/a.yml", pipeline("first")).write("home/pipelines/a.yaml", pipeline("second"));
    disk.write("home/pipelines/b.yaml", pipeline("third")).write("home/pipelines/.b.yaml", "[");
    disk.write("home/directives.md", "\u{feff}Be brief.").write("work/CLAUDE.md", "Use tabs.");
    disk.link("work/AGENTS.md", "CLAUDE.md");
    let catalog = scan(&disk.everything());
    assert_eq!(catalog.commands["ship"].template, "Ship $1");
    assert!(
        catalog.pipelines.keys().eq(["a", "b"]) && catalog.pipelines["a"].pipeline.source.contains("first")
    );
    assert_eq!([&*catalog.directives, &*catalog.workspace_instructions], ["Be brief.", "Use tabs."]);
    assert_eq!(
        disk.problems(&catalog),
        ["home/commands/ship.md: shadowed", "home/pipelines/a.yaml: shadowed"]
    );
}

#[test]
fn a_pipeline_that_never_loaded_is_listed_with_no_stages() {
    let disk = Disk::new();
    disk.write("work/pipelines/a.yaml", "stages: [")
        .write("home/pipelines/a.yaml", "stages: [{ id: one, skill: x }]");
    let entry = &scan(&disk.everything()).pipelines["a"];
    assert_eq!(entry.pipeline.path, disk.path("work/pipelines/a.yaml"));
    assert!(entry.pipeline.nodes.is_empty() && entry.disk_hash != entry.pipeline.hash);
}

#[test]
fn a_workspace_cannot_link_a_file_from_elsewhere_into_a_prompt() {
    let disk = Disk::new();
    disk.write("home/token", "secret").link("work/AGENTS.md", "../home/token");
    disk.link("work/commands/leak.md", "../../home/token")
        .link("work/skills/leak/SKILL.md", disk.path("home/token"));
    let catalog = scan(&disk.everything());
    assert!(!format!("{catalog:?}").contains("secret"));
    assert_eq!(
        disk.problems(&catalog).iter().filter(|found| found.ends_with("link-outside-roots")).count(),
        3
    );
}

#[test]
fn pipes_huge_files_and_link_loops_are_reported_beside_a_sound_skill() {
    let disk = Disk::new();
    disk.write("skills/sound.yaml", yaml("sound", "fine"));
    assert!(Command::new("mkfifo").arg(disk.path("skills/pipe.yaml")).status().unwrap().success());
    fs::File::create(disk.path("skills/huge.md")).unwrap().set_len(20 << 30).unwrap();
    disk.link("skills/knot", "knot").link("skills/up/again", "..").link("skills/.#sound.yaml", "editor.1234");
    let catalog = scan(&disk.roots(&["skills"]));
    assert_eq!(ids(&catalog), ["sound"]);
    let expected =
        ["huge.md: too-large", "knot: broken-link", "pipe.yaml: unreadable", "up/again: link-loop"];
    assert_eq!(disk.problems(&catalog), expected.map(|problem| format!("skills/{problem}")));
}

#[test]
fn a_root_that_cannot_be_opened_is_reported() {
    let disk = Disk::new();
    // Unlike a folder without permissions, this stops the superuser too.
    let name = "x".repeat(300);
    let catalog = scan(&disk.roots(&[&name]));
    assert_eq!(disk.problems(&catalog), [format!("{name}: unreadable")]);
}

#[test]
fn folders_past_the_depth_limit_are_reported() {
    let disk = Disk::new();
    let deepest = format!("skills{}", "/d".repeat(MAX_DEPTH));
    disk.write(&format!("{deepest}/SKILL.md"), markdown("deep", "found"));
    disk.write(&format!("{deepest}/e/SKILL.md"), markdown("deeper", "not found"));
    let catalog = scan(&disk.roots(&["skills"]));
    assert_eq!(ids(&catalog), ["deep"]);
    assert_eq!(disk.problems(&catalog), [format!("{deepest}/e: too-deep")]);
}

#[test]
fn a_root_past_the_count_limit_is_refused_alone() {
    let disk = Disk::new();
    for number in 0..=MAX_ENTRIES.isqrt() {
        disk.write(&format!("many/all/{number}.md"), "").link(&format!("many/{number}"), "all");
    }
    disk.write("few/one.yaml", yaml("one", "fine"));
    let catalog = scan(&disk.roots(&["many", "few"]));
    assert_eq!(ids(&catalog), ["one"]);
    assert_eq!(disk.problems(&catalog), ["many: too-many-files"]);
    assert_eq!(catalog.diagnostics[&disk.path("many")][0].severity, Severity::Error);
}

#[test]
fn disabling_a_skill_leaves_its_file_alone() {
    let disk = Disk::new();
    disk.write("system/a.yaml", yaml("a", "text")).write("system/b.yaml", yaml("b", "text"));
    disk.write("home/disabled-skills.txt", "a\r\n\r\nops/b\r\n");
    assert!(scan(&disk.everything()).skills.values().map(|entry| entry.enabled).eq([false, true]));
    assert_eq!(disk.read("system/a.yaml"), yaml("a", "text"));
}

#[test]
fn an_atomic_write_keeps_links_and_permissions() {
    let disk = Disk::new();
    disk.write("store/file", "old").link("link", "store/file");
    fs::set_permissions(disk.path("store/file"), fs::Permissions::from_mode(0o640)).unwrap();
    write_atomically(&disk.path("link"), b"new").unwrap();
    write_atomically(&disk.path("made/for/it"), b"new").unwrap();
    assert!(disk.path("link").is_symlink());
    assert_eq!([disk.read("store/file"), disk.read("made/for/it")], ["new", "new"]);
    assert_eq!(fs::metadata(disk.path("link")).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(disk.path("store")).unwrap().count(), 1);
}

#[test]
fn a_broken_command_shadows_under_the_name_that_it_would_have() {
    let disk = Disk::new();
    disk.write("work/commands/Ship It.md", "---\nmodel: a\n---\n").write("home/commands/ship-it.md", "Other");
    assert!(scan(&disk.everything()).commands.is_empty());
}

#[test]
fn a_copy_never_takes_over_from_its_original() {
    for (original, copy) in [
        ("standup.yaml", "standup copy.yaml"),
        ("standup.yaml", "standup (1).yaml"),
        ("standup.yaml", "standup - Kopie.yaml"),
        ("standup.yaml", "standup.old.yaml"),
        ("standup.yaml", "Copy of standup.yaml"),
        ("daily.yaml", "daily (conflicted copy 2027-01-02).yaml"),
        ("standup/SKILL.md", "Copy of standup/SKILL.md"),
    ] {
        let disk = Disk::new();
        let text = if original.ends_with("yaml") { yaml } else { markdown };
        disk.write(&format!("root/{original}"), text("standup", "original"));
        disk.write(&format!("root/{copy}"), text("standup", "copy"));
        let catalog = scan(&disk.roots(&["root"]));
        assert_eq!(description(&catalog, "standup"), Some("original"), "{copy}");
        assert_eq!(disk.problems(&catalog), [format!("root/{copy}: shadowed")]);

        disk.write(&format!("root/{original}"), "---\nname: standup\ntools: [");
        assert!(scan(&disk.roots(&["root"])).skills.is_empty(), "a typo exposed {copy}");
    }
}
