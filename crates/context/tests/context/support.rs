//! A workspace, and a loader that keeps its index.

use std::fs;
use std::path::PathBuf;

use skillwire_catalog::ContextStrategy;
use skillwire_context::{Loader, Page, Request};
use skillwire_router::Router;
use skillwire_tools::{FilesystemConfig, Places, ToolsConfig, Toolset};
use tempfile::TempDir;
use tokio::runtime::Runtime;

pub const INDEXED: [ContextStrategy; 4] = [
    ContextStrategy::RelevantCode,
    ContextStrategy::Documentation,
    ContextStrategy::RepositoryOverview,
    ContextStrategy::ModuleGraph,
];

pub struct Project {
    /// Holds the workspace, `work`.
    pub outside: PathBuf,
    pub root: PathBuf,
    pub loader: Loader,
    pub router: Option<Router>,
    pub description: &'static str,
    pub budget: usize,
    tools: Toolset,
    runtime: Runtime,
    _folder: TempDir,
}

fn tools(outside: &std::path::Path, denied: &[&str]) -> Toolset {
    let places = Places {
        workspace: outside.join("work"),
        home: outside.join("work/home"),
        read_only: vec![outside.join("work/.toporic/skills")],
        ..Places::default()
    };
    let deny_patterns = denied.iter().map(ToString::to_string).collect();
    let filesystem = FilesystemConfig { deny_patterns, allowed_paths: vec![outside.to_owned()] };
    Toolset::offline(ToolsConfig { filesystem, ..ToolsConfig::default() }, places, Vec::new()).unwrap()
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        let outside = folder.path().canonicalize().unwrap();
        let project = Self {
            root: outside.join("work"),
            tools: tools(&outside, &[]),
            outside,
            loader: Loader::default(),
            router: None,
            description: "",
            budget: 20_000,
            runtime: tokio::runtime::Builder::new_multi_thread()
                .worker_threads(1)
                .enable_all()
                .build()
                .unwrap(),
            _folder: folder,
        };
        fs::create_dir(&project.root).unwrap();
        files.iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    pub fn deny(&mut self, patterns: &[&str]) {
        self.tools = tools(&self.outside, patterns);
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn load(&self, strategy: ContextStrategy, message: &str) -> Page {
        self.load_with(&self.loader, strategy, message)
    }

    pub fn load_with(&self, loader: &Loader, strategy: ContextStrategy, message: &str) -> Page {
        let _runtime = self.runtime.enter();
        let (workspace, router) = (&self.tools.workspace(), self.router.as_ref());
        let page = loader.context(
            strategy,
            Request { workspace, router, description: self.description, message, budget: self.budget },
        );
        assert!(
            page.text.len() <= self.budget,
            "{strategy:?} took {} bytes of {}",
            page.text.len(),
            self.budget
        );
        page
    }

    /// Loads again until the thread has caught up.
    pub fn load_indexed(&self, strategy: ContextStrategy, message: &str) -> Page {
        loop {
            let page = self.load(strategy, message);
            if !page.note.as_ref().is_some_and(|note| note.ends_with(" yet.")) {
                return page;
            }
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
    }
}

#[track_caller]
pub fn assert_has(page: &Page, parts: &[&str]) {
    for part in parts {
        assert!(page.text.contains(part), "no {part:?} in {}\n{:?}", page.text, page.note);
    }
}

#[track_caller]
pub fn assert_lacks(page: &Page, parts: &[&str]) {
    for part in parts {
        assert!(!format!("{page:?}").contains(part), "{part:?} is in {page:?}");
    }
}
