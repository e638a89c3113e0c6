//! A step with more MCP tools than are worth sending is shown the likeliest, and has `find_tools` for the rest.
//! Which are shown changes as seldom as it can, since each change costs the provider's cache.

use indexmap::IndexSet;
use serde::Deserialize;
use serde_json::json;
use skillwire_models::Model;
use skillwire_protocol::RunEvent;
use skillwire_tools::{FIND_TOOLS, Grant, HostTool, Reach, ToolOutput};

use super::{describe, text};
use crate::run::ToolIndex;
use crate::step::handler::{Handler, Invocation, Running};
use crate::tokens::BYTES_PER_TOKEN;
use crate::transcript::shortened;

const MOST_BYTES: usize = 32 << 10;
/// OpenAI takes 128 tools, and the built-in ones come on top of these.
const MOST_TOOLS: usize = 64;
const MOST_FOUND: usize = 5;
/// A message changes what is shown only for so many tools, and only if they match by more than a chance word.
const BEST: usize = 3;
const GOOD_SCORE: f32 = 1.5;

#[derive(Clone, Copy)]
struct Allowance {
    bytes: usize,
    tools: usize,
}

impl Allowance {
    fn of(model: &Model) -> Self {
        Self {
            bytes: MOST_BYTES.min(model.context_window() as usize / 4 * BYTES_PER_TOKEN),
            tools: MOST_TOOLS,
        }
    }

    /// The first of these that fit, and the very first even if it does not.
    fn fill<'n>(self, index: &ToolIndex, names: impl IntoIterator<Item = &'n String>) -> Vec<String> {
        let mut bytes = 0;
        let names = names.into_iter().collect::<IndexSet<_>>().into_iter().take(self.tools).enumerate();
        let fitting = names.take_while(|(place, name)| {
            bytes += index.bytes(name);
            bytes <= self.bytes || *place == 0
        });
        fitting.map(|(_, name)| name.clone()).collect()
    }
}

/// The MCP tools to show for this message, if not all. `before` are those that the conversation was shown last.
pub fn likeliest(
    index: &ToolIndex,
    grant: &Grant,
    model: &Model,
    message: &str,
    before: &[String],
) -> Option<Vec<String>> {
    let allowance = Allowance::of(model);
    let granted: IndexSet<&String> = grant.mcp_specs().map(|spec| &spec.name).collect();
    if allowance.fill(index, granted.iter().copied()).len() == granted.len() {
        return None;
    }
    let before = allowance.fill(index, before.iter().filter(|name| granted.contains(name)));
    let ranked = index.rank(grant, message);
    let mut best = ranked.iter().take(BEST).filter(|(_, score)| *score >= GOOD_SCORE);
    if !before.is_empty() && best.all(|(spec, _)| before.contains(&spec.name)) {
        return Some(before);
    }
    // The other half is for those that were shown before, and those that the model finds.
    let half = Allowance { bytes: allowance.bytes / 2, tools: allowance.tools / 4 };
    let likely = half.fill(index, ranked.iter().map(|(spec, _)| &spec.name));
    Some(allowance.fill(index, likely.iter().chain(&before)))
}

pub fn tool() -> HostTool {
    let description =
        "You have more tools than are listed here. Search them by what they do, and the best are added.";
    describe(
        FIND_TOOLS,
        Reach::Listed,
        description,
        json!({ "query": text("A few words, or a tool's name") }),
        &["query"],
    )
}

#[derive(Deserialize)]
pub struct Find {
    query: String,
}

impl Handler for Find {
    fn run<'a>(self: Box<Self>, call: &'a mut Invocation<'_>) -> Running<'a> {
        Box::pin(async move {
            let (run, (_, setup)) = (call.site.run, call.site.model_step()?);
            let index = run.resources.tool_index.of(&run.snapshot.tools).await;
            let mut ranked = index.rank(&call.grant, &self.query);
            ranked.sort_by_key(|(spec, _)| spec.name != self.query.trim());
            ranked.truncate(MOST_FOUND);
            let found = ranked.iter().map(|(spec, _)| &spec.name);
            let tools =
                Allowance::of(&setup.model).fill(&index, found.chain(call.grant.shown().unwrap_or_default()));
            let lines: String = (ranked.iter().filter(|(spec, _)| tools.contains(&spec.name)))
                .map(|(spec, _)| {
                    format!(
                        "\n- {}: {}",
                        spec.name,
                        shortened(spec.description.lines().next().unwrap_or_default(), 160)
                    )
                })
                .collect();
            if lines.is_empty() {
                return Ok(ToolOutput::success("No tool matches. Try other words, or a server's name."));
            }
            call.grant.to_mut().show_only(&tools);
            run.log.record(RunEvent::ToolsShown { step: call.site.path.clone(), tools });
            Ok(ToolOutput::success(format!("You can now call these:{lines}")))
        })
    }
}
