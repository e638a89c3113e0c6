//! Results that are too long for the model. It is shown both ends, the whole is kept with the conversation, and
//! `read_result` gives the rest without making the call again.

use serde::Deserialize;
use serde_json::json;
use skillwire_protocol::{Content, StepPath};
use skillwire_tools::{
    Grant, HostTool, MAX_OUTPUT_BYTES, READ_RESULT, Reach, ToolFacts, ToolOutput, page_of,
};

use super::{describe, text};
use crate::run::Halt;
use crate::step::handler::{CallSite, Handler, Invocation, Running};
use crate::step::{catch_up, open_transcript, shelf};
use crate::tokens::BYTES_PER_TOKEN;
use crate::transcript::Kept;

const SMALLEST_SHARE: usize = 1 << 10;
const LARGEST_SHARE: usize = 512 << 10;

#[derive(Deserialize)]
pub struct ReadResult {
    call: String,
    offset: Option<usize>,
}

pub fn tool() -> HostTool {
    let properties = json!({
        "call": text("As the note in that result gives it"),
        "offset": { "type": "integer", "description": "The first byte to read, from 0" },
    });
    let description = "Read the part of an earlier call's result that was left out.";
    describe(READ_RESULT, Reach::Listed, description, properties, &["call"])
}

impl Handler for ReadResult {
    fn run<'a>(self: Box<Self>, call: &'a mut Invocation<'_>) -> Running<'a> {
        let site = call.site;
        Box::pin(async move {
            let Some(text) = whole(site, &self.call).await? else {
                return Ok(ToolOutput::failure(
                    "No result of that call is kept here. Copy `call` from the note in the result.",
                ));
            };
            let bytes = site.share.map_or(MAX_OUTPUT_BYTES, |share| share.min(MAX_OUTPUT_BYTES));
            Ok(page_of(&text, self.offset.unwrap_or(0), bytes).into())
        })
    }
}

async fn whole(CallSite { run, path, .. }: CallSite<'_>, call: &str) -> Result<Option<String>, Halt> {
    let mut transcript = open_transcript(run, path).await?;
    catch_up(run, path, &mut transcript).await?;
    let (name, sources) = match transcript.kept(call) {
        Kept::Here(text) => return Ok(Some(text.to_owned())),
        Kept::Stored(name, sources) => (name, sources),
    };
    // The step's own long results stay within reach after the notes on them have been summarised.
    let own = (run.info.id.clone(), path.clone());
    for (id, step) in sources.into_iter().chain([&own]) {
        if let Some(text) = shelf(run).text(&hash_for(id, step, name)).await? {
            return Ok(Some(text));
        }
    }
    Ok(None)
}

/// Where a call's whole result is kept.
fn hash_for(run: &str, step: &StepPath, call: &str) -> String {
    skillwire_catalog::hash(json!([run, step, call]).to_string().as_bytes())
}

/// Divides the room in the model's context among the calls of one reply, so that tools can end their pages
/// where the model will see them end.
pub fn share_of_each(site: CallSite<'_>, grant: &Grant, calls: usize) -> Result<usize, Halt> {
    let (step, setup) = site.model_step()?;
    let tokens = setup.room(step, grant);
    // The last third is for the calls themselves, and for the notes under pages.
    Ok((tokens * BYTES_PER_TOKEN * 2 / 3 / calls.max(1)).clamp(SMALLEST_SHARE, LARGEST_SHARE))
}

impl CallSite<'_> {
    /// Leaves what the model is shown of a result, and keeps the whole. False if it is shown all.
    pub(in crate::step) fn shorten(self, call: &str, facts: ToolFacts, content: &mut Content) -> bool {
        let share =
            self.share.map(|share| if facts.long_results { share } else { share.min(MAX_OUTPUT_BYTES) });
        // A page that a tool made is a little longer than its share, by the notes under it.
        let Some(share) = share.filter(|share| content.text().len() > share + share / 4 + 256) else {
            return false;
        };
        // Programs print the cause first and the summary last.
        *content = self.ends_of(call, std::mem::take(content).into_text(), share / 4, share / 4).into();
        true
    }

    /// So many bytes from each end of a text, around a note on how to read the rest under the name `call`.
    pub(in crate::step) fn ends_of(self, call: &str, text: String, start: usize, end: usize) -> String {
        // Before it is cut, since half a key would not be recognised.
        let text = self.run.snapshot.redactor.text(text);
        let from = text.floor_char_boundary(start);
        let to = text.ceil_char_boundary(text.len().saturating_sub(end)).max(from);
        let arguments = json!({ "call": call, "offset": from });
        let note = format!(
            "[Bytes {from} to {to} of {} are left out. To read them, call read_result with {arguments}.]",
            text.len()
        );
        let ends = format!("{}\n{note}\n{}", &text[..from], &text[to..]);
        self.run.log.keep_private_prompt(&hash_for(&self.run.info.id, self.path, call), &text.into());
        ends
    }
}
