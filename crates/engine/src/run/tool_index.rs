//! Ranks MCP tools by the words of a request, for a step that has too many to show.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use skillwire_common::threads::blocking;
use skillwire_protocol::{ToolSpec, to_json};
use skillwire_router::bm25::{Bm25, Document, Field};
use skillwire_router::words::distinct_words;
use skillwire_tools::{Grant, Toolset};

const NAME: Field = Field { weight: 3.0, usual_length: 5.0 };
const DESCRIPTION: Field = Field { weight: 1.0, usual_length: 30.0 };
/// A request says what it is about at its start.
const QUERY_BYTES: usize = 4 << 10;

/// The index of the latest set of tools.
#[derive(Default)]
pub(crate) struct ToolIndexCache(Mutex<Option<(Weak<Toolset>, Arc<ToolIndex>)>>);

#[derive(Default)]
pub(crate) struct ToolIndex {
    words: Bm25,
    /// Each tool's number in `words`, and the bytes that it adds to a request.
    tools: HashMap<String, (usize, usize)>,
}

impl ToolIndexCache {
    pub async fn of(&self, tools: &Arc<Toolset>) -> Arc<ToolIndex> {
        let wanted = Arc::downgrade(tools);
        let known = self.0.lock().clone().filter(|(of, _)| of.ptr_eq(&wanted));
        if let Some((_, index)) = known {
            return index;
        }
        let tools = Arc::clone(tools);
        let index = Arc::new(blocking(move || ToolIndex::new(&tools)).await);
        *self.0.lock() = Some((wanted, Arc::clone(&index)));
        index
    }
}

impl ToolIndex {
    fn new(tools: &Toolset) -> Self {
        let mut index = Self::default();
        for (number, tool) in tools.infos().into_iter().enumerate() {
            let name = tool.name.trim_start_matches("mcp__");
            index.words.insert(number, &Document::new([(NAME, name), (DESCRIPTION, &*tool.description)]));
            let bytes = tool.name.len() + tool.description.len() + to_json(&tool.parameters).len();
            index.tools.insert(tool.name, (number, bytes));
        }
        index
    }

    pub fn bytes(&self, name: &str) -> usize {
        self.tools.get(name).map_or(0, |(_, bytes)| *bytes)
    }

    /// The grant's MCP tools that share a word with the query, best first. One rare word scores about 1.
    pub fn rank<'g>(&self, grant: &'g Grant, query: &str) -> Vec<(&'g ToolSpec, f32)> {
        let words = distinct_words(&query[..query.floor_char_boundary(QUERY_BYTES)]);
        let scores = self.words.scores(&words.into_iter().map(|(_, term)| term).collect::<Vec<_>>());
        let score = |spec: &'g Arc<ToolSpec>| Some((&**spec, *scores.get(self.tools.get(&spec.name)?.0)?));
        let mut ranked: Vec<_> =
            grant.mcp_specs().filter_map(score).filter(|(_, score)| *score > 0.0).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }
}
