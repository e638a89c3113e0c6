//! A workspace, a home and a folder outside both, with tools over them.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use skillwire_catalog::{Entry, parse_skill};
use skillwire_protocol::{Tier, ToolSpec};
use skillwire_tools::*;
use tempfile::TempDir;

pub struct Fixture {
    pub root: PathBuf,
    pub config: ToolsConfig,
    pub places: Places,
    _folder: TempDir,
}

impl Fixture {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let read_only =
            ["work/.skillwire/skills", "work/.skillwire/pipelines", "work/.claude/skills", "home/skills"];
        let places = Places {
            workspace: root.join("work"),
            home: root.join("home"),
            read_only: read_only.map(|path| root.join(path)).into(),
            secret: Vec::new(),
        };
        let fixture = Self { root, config: ToolsConfig::default(), places, _folder: folder };
        fixture.write("work/notes.txt", "one\ntwo\n");
        fixture.write("work/.env", "KEY=classified");
        fixture.write("home/token", "classified");
        fixture.write("outside/file.txt", "classified");
        fixture
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn link(&self, path: &str, target: &str) {
        std::os::unix::fs::symlink(target, self.root.join(path)).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn has(&self, path: &str) -> bool {
        self.root.join(path).symlink_metadata().is_ok()
    }

    pub fn toolset(&self) -> Toolset {
        Toolset::offline(self.config.clone(), self.places.clone(), host_tools()).unwrap()
    }

    pub fn toolbox(&self) -> Toolbox {
        Toolbox::start(self.config.clone(), self.places.clone(), host_tools()).unwrap()
    }

    pub fn grant(&self) -> Grant {
        grant_of(&self.toolset(), None)
    }

    pub fn grant_for(&self, skill: &Entry) -> Grant {
        grant_of(&self.toolset(), Some(skill))
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Result<String, String> {
        call(&self.grant(), tool, arguments).await
    }

    pub async fn shell(&self, command: &str) -> Result<String, String> {
        self.call("run_command", json!({ "command": command })).await
    }

    /// A skill in the home that bundles `files`.
    pub fn bundling(&self, files: &[(&str, &str)]) -> Entry {
        for (name, content) in files {
            self.write(&format!("home/skills/kit/{name}"), content);
        }
        Entry { bundles_files: true, ..skill_at(&self.root.join("home/skills/kit/SKILL.md"), "name: kit") }
    }

    pub fn add_server(&mut self, name: &str, mut entry: Value, more: Value) {
        entry.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        self.config.mcp_servers.insert(name.into(), serde_json::from_value(entry).unwrap());
    }
}

pub fn grant_of(set: &Toolset, skill: Option<&Entry>) -> Grant {
    set.grant(&GrantRequest { tier: Tier::Supervised, skill, ..GrantRequest::default() }).unwrap()
}

pub fn prepare(grant: &Grant, tool: &str, arguments: Value) -> Result<Call, Rejection> {
    grant.prepare(tool, &arguments.to_string())
}

/// The text of a call that worked, or of one that failed or was refused.
pub async fn call(grant: &Grant, tool: &str, arguments: Value) -> Result<String, String> {
    let output = prepare(grant, tool, arguments).map_err(|rejection| rejection.to_string())?.run().await;
    output.into_result()
}

pub fn skill(frontmatter: &str) -> Entry {
    skill_at(Path::new("/skills/demo/SKILL.md"), frontmatter)
}

fn skill_at(path: &Path, frontmatter: &str) -> Entry {
    let parsed =
        parse_skill(path, format!("---\ndescription: A test\n{frontmatter}\n---\nDo it.").as_bytes());
    let skill = Arc::new(parsed.value.unwrap_or_else(|| panic!("{:?}", parsed.diagnostics)));
    Entry::new(skill)
}

pub fn host_tools() -> Vec<HostTool> {
    let tools = [
        ("ask_user", false, Reach::Listed),
        ("create_skill", true, Reach::Management),
        ("activate_skill", false, Reach::OnRequest),
        ("delegate", false, Reach::OnRequest),
    ];
    let spec = |name: &str| ToolSpec { name: name.into(), description: String::new(), parameters: json!({}) };
    tools.map(|(name, effects, reach)| HostTool { spec: spec(name), effects, reach }).into()
}

pub fn strings(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

#[track_caller]
pub fn assert_fails(result: Result<String, String>, cause: &str) {
    assert!(result.as_ref().is_err_and(|text| text.contains(cause)), "expected {cause:?}, got {result:?}");
}

/// Generous, since it only ends a test that would otherwise hang.
pub async fn in_time<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(90), work).await.expect("it happens at last")
}

pub async fn eventually(mut condition: impl FnMut() -> bool) {
    in_time(async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    })
    .await;
}

/// The ids that a script wrote into a file, once there are `count` of them.
pub async fn process_ids(fixture: &Fixture, path: &str, count: usize) -> Vec<String> {
    eventually(|| fixture.has(path) && fixture.read(path).matches('\n').count() >= count).await;
    fixture.read(path).lines().map(str::to_owned).collect()
}

pub fn is_running(id: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}
