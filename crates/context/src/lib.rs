//! Context and memory strategies: what a skill brings to its prompt.
//!
//! Files are read only through a [`Workspace`], so the file tools' rules hold here too. This crate knows
//! nothing of grants, models or the database: the engine decides whether to load, and how much.

mod git;
mod graph;
mod index;
mod page;
mod search;
mod strategies;

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use skillwire_catalog::ContextStrategy;
use skillwire_router::Router;
use skillwire_router::vectors::CachedEncoder;
use skillwire_tools::Workspace;

use index::Index;
pub use page::Page;
pub use strategies::memory::Recall;

/// How long after their first use the index and the encoder are waited for. Later loads take what is ready.
const FIRST_WAIT: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ContextConfig {
    /// The most tokens that a step's context and memory take together.
    pub tokens: u32,
    /// Also search by meaning, with the encoder that `routing.encoder` names. It is given text from the workspace,
    /// so the default is `true` for a local encoder and `false` for a hosted one.
    pub semantic: Option<bool>,
}

impl Default for ContextConfig {
    fn default() -> Self {
        Self { tokens: 8000, semantic: None }
    }
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub workspace: &'a Workspace,
    /// The router, whose encoder is used. Without one, words alone decide what is relevant.
    pub router: Option<&'a Router>,
    /// The skill's description.
    pub description: &'a str,
    pub message: &'a str,
    /// The most bytes of text.
    pub budget: usize,
}

/// Holds nothing until a strategy first needs the index. Its methods block.
#[derive(Default)]
pub struct Loader {
    index: Mutex<Option<Arc<Index>>>,
    encoder_due: OnceLock<Instant>,
}

impl Loader {
    /// Call it on a blocking thread of a Tokio runtime, which looks after git's processes.
    pub fn context(&self, strategy: ContextStrategy, request: Request<'_>) -> Page {
        let mut page = Page::new(request.budget);
        let load = match strategy {
            ContextStrategy::DiffOnly => {
                strategies::diff::load(request.workspace, &mut page);
                return page;
            }
            ContextStrategy::RelevantCode => strategies::code::load,
            ContextStrategy::Documentation => strategies::documentation::load,
            ContextStrategy::RepositoryOverview => strategies::structure::overview,
            ContextStrategy::ModuleGraph => strategies::structure::module_graph,
        };
        let index = self.index(request.workspace);
        index.refresh(request.workspace);
        let by_meaning = request.router.filter(|_| strategy == ContextStrategy::RelevantCode);
        let encoder = by_meaning.and_then(|router| {
            let encoder = self.encoder(router)?;
            index.encode_with(router);
            Some(encoder)
        });
        page.note = index.wait(encoder.is_some());
        load(&index, &search::Search::new(request, encoder), request.workspace, &mut page);
        page
    }

    pub fn recall(&self, recall: &Recall, request: Request<'_>) -> Page {
        let mut page = Page::new(request.budget);
        let search = || search::Search::new(request, request.router.and_then(|router| self.encoder(router)));
        strategies::memory::load(recall, search, request.workspace, &mut page);
        page
    }

    fn index(&self, workspace: &Workspace) -> Arc<Index> {
        let mut slot = self.index.lock();
        slot.take_if(|index| index.root() != workspace.root());
        Arc::clone(slot.get_or_insert_with(|| Index::new(workspace)))
    }

    fn encoder<'r>(&self, router: &'r Router) -> Option<&'r CachedEncoder> {
        router.encoder(*self.encoder_due.get_or_init(|| Instant::now() + FIRST_WAIT))
    }
}
