//! Results that are too long for the model. It is shown both ends, the whole is kept with the conversation, and
//! `read_result` gives the rest without making the call again.

use serde::Deserialize;
use serde_json::json;
use skillwire_protocol::ToolSpec;
use skillwire_tools::{HostTool, MAX_OUTPUT_BYTES, READ_RESULT, READ_SKILL_FILE, Reach, ToolOutput, page_of};

use super::calls::{Caller, Dispatcher, failure};
use super::stream;
use super::transcript::{BYTES_PER_TOKEN, estimate};
use crate::run::Halt;

const SMALLEST_SHARE: usize = 1 << 10;
const LARGEST_SHARE: usize = 512 << 10;
/// Part of the note in every result that was cut.
const WAY_TO_THE_REST: &str = "are left out. To read them, call read_result with";

#[derive(Deserialize)]
pub struct ReadResult {
    call: String,
    offset: Option<usize>,
}

pub fn tool() -> HostTool {
    let properties = json!({
        "call": { "type": "string", "description": "As the note in that result gives it" },
        "offset": { "type": "integer", "description": "The first byte to read, from 0" },
    });
    let spec = ToolSpec {
        name: READ_RESULT.into(),
        description: "Read the part of an earlier call's result that was left out.".into(),
        parameters: json!({ "type": "object", "properties": properties, "required": ["call"] }),
    };
    HostTool { spec, effects: false, reach: Reach::Listed }
}

impl Dispatcher<'_> {
    /// Divides the room in the model's context among the calls of one reply, so that tools can end their pages
    /// where the model will see them end.
    pub(super) fn share_room(&mut self, calls: usize) {
        let request = self.setup.request(self.step);
        let request = skillwire_models::ChatRequest { tools: self.grant.specs(), ..request };
        let tokens = stream::room(&self.setup.model, &request).saturating_sub(estimate(self.step.input));
        // The last third is for the calls themselves, and for the notes under pages.
        let share = (tokens * BYTES_PER_TOKEN * 2 / 3 / calls.max(1)).clamp(SMALLEST_SHARE, LARGEST_SHARE);
        self.caller.share = Some(share);
        self.grant.set_page_bytes(share);
    }

    /// It goes by the results' text, which is all that a step has when it is driven again.
    pub(super) fn offer_the_rest(&mut self, results: &[ToolOutput]) {
        if results.iter().any(|result| result.text.contains(WAY_TO_THE_REST)) {
            self.grant.offer_read_result();
        }
    }
}

impl Caller<'_> {
    /// A skill's text and files, or a delegate's answer, may fill the whole share. Other results get one page at most.
    pub(super) fn with_page_of(self, tool: &str) -> Self {
        let most = if tool == READ_SKILL_FILE { LARGEST_SHARE } else { MAX_OUTPUT_BYTES };
        Self { share: self.share.map(|share| share.min(most)), ..self }
    }

    /// What the model is shown of a result.
    pub(super) fn shortened(self, call: &str, text: String) -> String {
        // A page that a tool made is a little longer than its share, by the notes under it.
        let Some(share) = self.share.filter(|share| text.len() > share + share / 4 + 256) else {
            return text;
        };
        // Before it is cut, since half a key would not be recognised.
        let text = self.run.snapshot.redactor.text(text);
        // Programs print the cause first and the summary last.
        let (from, to) =
            (text.floor_char_boundary(share / 4), text.ceil_char_boundary(text.len() - share / 4));
        let shown = format!(
            "{}\n[Bytes {from} to {to} of {} {WAY_TO_THE_REST} {}.]\n{}",
            &text[..from],
            text.len(),
            json!({ "call": call, "offset": from }),
            &text[to..]
        );
        self.run.log.keep_private_prompt(&self.key_of(call), &text.into());
        shown
    }

    pub(super) async fn read_result(
        self,
        ReadResult { call, offset }: ReadResult,
    ) -> Result<ToolOutput, Halt> {
        let log = &self.run.log;
        log.stored_up_to(log.history(|history| history.records.len() as u32)).await?;
        let Some(text) = self.run.resources.store.text(&self.key_of(&call)).await? else {
            return Ok(failure(
                "This step keeps no result of that call. Copy `call` from the note in the result.",
            ));
        };
        let bytes = self.with_page_of(READ_RESULT).share.unwrap_or(MAX_OUTPUT_BYTES);
        Ok(page_of(&text, offset.unwrap_or(0), bytes)
            .map_or_else(failure, |text| ToolOutput { text, ok: true }))
    }

    /// A step reaches only its own results, since another's were got under another grant.
    fn key_of(self, call: &str) -> String {
        skillwire_catalog::hash(json!([self.run.info.id, self.step, call]).to_string().as_bytes())
    }
}
