//! Installing from folders and from real git repositories.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use skillwire_catalog::{Catalog, hash};
use skillwire_registry::install::{
    InstallError, Integrity, Lock, Plan, Source, install, plan_add, plan_restore, plan_update, remove_skill,
    uninstall,
};
use skillwire_registry::scan;

use crate::support::{Disk, broken, description, ids, markdown, yaml};

impl Disk {
    fn catalog(&self) -> Catalog {
        scan(&self.everything())
    }

    fn url(&self, suffix: &str) -> String {
        format!("file://{}{suffix}", self.path("repo").display())
    }

    fn plan(&self, source: &str, path: Option<&str>, chosen: &[&str]) -> Result<Plan, InstallError> {
        let source =
            if source.contains("://") { source.to_owned() } else { self.path(source).display().to_string() };
        let chosen: Vec<_> = chosen.iter().map(ToString::to_string).collect();
        plan_add(
            &self.path("home"),
            &self.everything(),
            &self.catalog(),
            &Source::parse(&source, None, path)?,
            &chosen,
        )
    }

    fn carry_out(&self, plan: Result<Plan, InstallError>) -> Plan {
        let plan = plan.unwrap();
        assert!(plan.failures.is_empty(), "{:?}", plan.failures);
        install(&self.path("home"), &plan.steps.iter().collect::<Vec<_>>()).unwrap();
        plan
    }

    fn add(&self, source: &str) -> Plan {
        self.carry_out(self.plan(source, None, &[]))
    }

    fn integrity(&self, id: &str) -> Integrity {
        Lock::of_home(&self.path("home")).unwrap().verify(id).unwrap().status
    }
}

#[test]
fn copies_the_whole_folder_but_no_link_that_leads_out() {
    let disk = Disk::new();
    disk.write("kit/SKILL.md", markdown("My Kit", "text"))
        .write("kit/scripts/run.sh", "true")
        .write("secret", "s");
    disk.write("kit/.git/config", "c").link("kit/same.sh", "scripts/run.sh").link("kit/out", "../secret");
    disk.link("kit/config", ".git/config").link("kit/scripts/up", "..");
    fs::set_permissions(disk.path("kit/scripts/run.sh"), fs::Permissions::from_mode(0o4755)).unwrap();
    let plan = disk.add("kit");
    let left_out = plan.steps[0].package.left_out().iter().map(|left_out| &left_out.path);
    assert!(left_out.eq([".git", "config", "out", "scripts/up"]));
    assert_eq!(plan.steps[0].package.file_count(), 3);
    assert_eq!(disk.read("home/skills/my-kit/same.sh"), "true");
    assert_eq!(
        fs::metadata(disk.path("home/skills/my-kit/scripts/run.sh")).unwrap().permissions().mode() & 0o7100,
        0o100
    );
    assert_eq!(fs::read_dir(disk.path("home/skills")).unwrap().count(), 1);
    assert_eq!(ids(&disk.catalog()), ["my-kit"]);
}

#[test]
fn the_hash_covers_every_file() {
    let disk = Disk::new();
    disk.write("kit/SKILL.md", markdown("kit", "text")).write("kit/scripts/run.py", "pass");
    let changes: [&dyn Fn(); 4] = [
        &|| _ = disk.write("home/skills/kit/scripts/run.py", "fail"),
        &|| _ = disk.write("home/skills/kit/extra", ""),
        &|| _ = disk.link("home/skills/kit/out", "/"),
        &|| disk.rename("home/skills/kit/scripts", "home/skills/kit/assets"),
    ];
    for change in changes {
        disk.add("kit/SKILL.md");
        disk.write("home/skills/kit/scripts/__pycache__/run.pyc", "made by running it");
        assert_eq!(disk.integrity("kit"), Integrity::Intact);
        change();
        assert_eq!(disk.integrity("kit"), Integrity::Modified);
    }
    disk.remove("home/skills/kit");
    assert_eq!(disk.integrity("kit"), Integrity::Missing);
}

#[test]
fn takes_a_ref_and_restores_the_locked_commit() {
    let disk = Disk::new();
    disk.write("repo/SKILL.md", "---\ndescription: one\n---\nDo it.\n")
        .write("repo/.gitattributes", "* eol=crlf\n");
    let first = disk.commit("repo");
    disk.git("repo", &["tag", "--annotate", "v1", "--message=One"]);
    disk.add(&disk.url(""));
    disk.write("repo/SKILL.md", "---\ndescription: two\n---\nDo it.\n").commit("repo");

    disk.remove("home/skills");
    disk.carry_out(plan_restore(&disk.path("home")));
    assert_eq!(disk.read("home/skills/repo/SKILL.md"), "---\ndescription: one\n---\nDo it.\n");
    assert_eq!(plan_restore(&disk.path("home")).unwrap().unchanged, ["repo"]);
    assert_eq!(
        plan_update(&disk.path("home"), &[]).unwrap().steps.len(),
        1,
        "a restore must not pin the ref"
    );

    for reference in ["v1", &first, &first[..8]] {
        let plan = disk.plan(&disk.url(&format!("#{reference}")), None, &[]).unwrap();
        assert_eq!(plan.steps[0].package.locked.commit.as_ref(), Some(&first));
    }
    assert!(matches!(disk.plan(&disk.url("#nowhere"), None, &[]), Err(InstallError::Git { .. })));
    assert!(matches!(disk.plan(&disk.url("#--upload-pack=x"), None, &[]), Err(InstallError::BadRef(_))));
}

#[test]
fn takes_all_or_some_of_a_collection() {
    let disk = Disk::new();
    disk.write("repo/skills/a/SKILL.md", markdown("a", "text"))
        .write("repo/skills/b/SKILL.md", markdown("b", "text"));
    disk.write("repo/skills/a/inner/SKILL.md", markdown("inner", "text"))
        .write("repo/loose.yaml", yaml("loose", "text"));
    disk.write("repo/skills/bad/SKILL.md", broken("bad")).link("repo/out", "..").commit("repo");
    let taken = |plan: &Plan| plan.steps.iter().map(|step| step.package.skill.id.clone()).collect::<Vec<_>>();
    let url = disk.url("");

    let all = disk.plan(&url, None, &[]).unwrap();
    assert_eq!(taken(&all), ["a", "b"]);
    assert_eq!(all.passed_over, ["loose"]);
    assert!(all.broken.iter().any(|diagnostic| diagnostic.path == "skills/bad/SKILL.md"));
    assert_eq!(taken(&disk.plan(&url, Some("skills/b"), &[]).unwrap()), ["b"]);
    assert!(matches!(disk.plan(&url, None, &["bad"]), Err(InstallError::Invalid { .. })));
    assert!(matches!(disk.plan(&url, Some("skills/bad"), &[]), Err(InstallError::Invalid { .. })));
    assert!(matches!(disk.plan(&url, None, &["none"]), Err(InstallError::NotInSource { .. })));
    for path in ["..", "out", "/etc", "missing"] {
        assert!(matches!(disk.plan(&url, Some(path), &[]), Err(InstallError::BadSubfolder { .. })), "{path}");
    }

    disk.carry_out(disk.plan(&url, None, &["loose", "A"]));
    disk.remove("home/skills");
    disk.carry_out(plan_restore(&disk.path("home")));
    assert_eq!(ids(&disk.catalog()), ["a", "inner", "loose"]);
}

#[test]
fn a_package_tells_of_every_skill_in_it_and_must_hold_its_own_text() {
    let disk = Disk::new();
    disk.write("set/a/SKILL.md", markdown("twin", "first")).write("set/b/SKILL.md", markdown("b", "text"));
    disk.write("set/b/inner/SKILL.md", markdown("twin", "hidden"));
    assert_eq!(disk.plan("set", None, &["b"]).unwrap().steps[0].package.nested[0].description, "hidden");

    disk.write("set/README.md", markdown("c", "text")).link("set/c/SKILL.md", "../README.md");
    assert!(matches!(disk.plan("set", None, &["c"]), Err(InstallError::LinkedOut(_))));
}

#[test]
fn a_conflict_is_an_objection_and_never_costs_another_skill() {
    let disk = Disk::new();
    disk.write("kit/SKILL.md", markdown("kit", "new")).write("home/skills/old.yaml", yaml("kit", "old"));
    let plan = disk.add("kit");
    assert!(matches!(plan.steps[0].objection, Some(InstallError::Conflict { .. })));
    assert_eq!(description(&disk.catalog(), "kit"), Some("new"));
    assert!(disk.catalog().diagnostics.is_empty());

    disk.write("group/SKILL.md", markdown("group", "new"))
        .write("home/skills/group/mine.yaml", yaml("mine", "text"));
    assert!(matches!(disk.plan("group", None, &[]), Err(InstallError::Occupied(_))));
}

#[test]
fn an_update_shows_its_diff_and_objects_to_losing_edits() {
    let disk = Disk::new();
    let update = || plan_update(&disk.path("home"), &[]);
    disk.write("repo/SKILL.md", markdown("kit", "one")).write("repo/old.txt", "old\n").commit("repo");
    disk.add(&disk.url(""));
    assert_eq!(update().unwrap().unchanged, ["kit"]);

    disk.write("repo/SKILL.md", markdown("kit", "two")).remove("repo/old.txt");
    disk.commit("repo");
    let plan = update().unwrap();
    let diff = plan.steps[0].diff.as_deref().unwrap();
    assert!(
        diff.contains("-description: one\n+description: two\n") && diff.contains("--- a/kit/old.txt"),
        "{diff}"
    );
    assert!(plan.steps[0].objection.is_none());

    disk.write("home/skills/kit/mine.txt", "mine");
    assert!(matches!(install(&disk.path("home"), &[&plan.steps[0]]), Err(InstallError::Changed(_))));
    assert!(matches!(disk.carry_out(update()).steps[0].objection, Some(InstallError::Edited(_))));
    assert_eq!(fs::read_dir(disk.path("home/skills/kit")).unwrap().count(), 1);
    assert_eq!(disk.integrity("kit"), Integrity::Intact);
}

#[test]
fn reads_the_lock_file_of_pvyai() {
    let disk = Disk::new();
    let text = markdown("kit", "one");
    disk.write("repo/SKILL.md", &text).commit("repo");
    let lock = serde_json::json!({ "kit": { "source": disk.url(""), "hash": format!("sha256:{}", hash(text.as_bytes())) } });
    disk.write("pvyai/skills.lock", format!("\u{feff}{lock}")).write("pvyai/kit/SKILL.md", &text);
    assert_eq!(Lock::in_root(&disk.path("pvyai")).unwrap().verify("kit").unwrap().status, Integrity::Intact);

    disk.write("home/skills.lock", lock.to_string()).carry_out(plan_restore(&disk.path("home")));
    assert_eq!(disk.read("home/skills/kit/SKILL.md"), text);

    disk.write("home/skills.lock", lock.to_string()).remove("home/skills");
    disk.write("repo/SKILL.md", markdown("kit", "changed")).commit("repo");
    let plan = plan_restore(&disk.path("home")).unwrap();
    assert!(matches!(plan.failures[..], [(_, InstallError::HashMismatch { .. })]));
}

#[test]
fn a_lock_file_cannot_name_a_path_outside_the_skills_folder() {
    let disk = Disk::new();
    for name in ["..", ".", "", "../token", "/etc", "a/b"] {
        let lock = serde_json::json!({ "kit": { "source": "x", "hash": "x", "installed_as": name } });
        disk.write("home/skills.lock", lock.to_string());
        assert!(matches!(uninstall(&disk.path("home"), "kit"), Err(InstallError::BadLock { .. })), "{name}");
    }
}

#[test]
fn a_source_past_the_size_limit_is_refused() {
    let disk = Disk::new();
    disk.write("kit/SKILL.md", markdown("kit", "text"));
    fs::File::create(disk.path("kit/data")).unwrap().set_len(20 << 30).unwrap();
    assert!(matches!(disk.plan("kit", None, &[]), Err(InstallError::TooLarge { .. })));
}

#[test]
fn removing_a_skill_spares_roots_and_other_skills() {
    let disk = Disk::new();
    disk.write("kit/SKILL.md", markdown("kit", "text")).add("kit");
    for (folder, name) in [
        ("system", "top"),
        ("system/outer", "outer"),
        ("system/outer/inner", "inner"),
        ("system/leaf", "leaf"),
    ] {
        disk.write(&format!("{folder}/SKILL.md"), markdown(name, "text"));
    }
    let catalog = disk.catalog();
    for id in ["kit", "top", "outer", "leaf"] {
        remove_skill(&disk.path("home"), &catalog.skills[id]).unwrap();
    }
    assert_eq!(ids(&disk.catalog()), ["inner"]);
    assert!(!disk.path("system/leaf").exists() && !disk.path("home/skills/kit").exists());
    assert_eq!(disk.read("home/skills.lock"), "{}\n");
}

#[test]
fn a_git_lfs_pointer_is_reported_before_it_is_installed() {
    let disk = Disk::new();
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n";
    disk.write("repo/SKILL.md", markdown("kit", "one"))
        .write("repo/assets/model.bin", pointer)
        .commit("repo");
    let plan = disk.plan(&disk.url(""), None, &[]).unwrap();
    let warnings = plan.steps[0].package.warnings.iter();
    assert!(warnings.map(|found| (&*found.code, &*found.path)).eq([("lfs-pointer", "assets/model.bin")]));
}
