//! Making a transcript fit the model's window. Old results give way first, and then the older part is summarised.
//! Each step of that is an event, so it holds for the rest of the conversation and is paid for once.

use skillwire_models::{ChatRequest, Message, Model, ModelError};
use skillwire_protocol::{Clearing, Excerpt, Mark, RequestFacts, RunEvent, StepPath, Summary};

use super::{stream, summary, window};
use crate::run::{Halt, RunContext, delivery::COMPACT_STEP};
use crate::tokens::BYTES_PER_TOKEN;
use crate::transcript::{Transcript, shortened};

/// Past this many turns the older ones are summarised however short they are, so that a turn's cost has a bound.
const MOST_TURNS: usize = 200;
const SMALLEST_SUMMARY: usize = 250;
const LARGEST_SUMMARY: usize = 6000;
/// Below this, a provider that still finds the request too long is believed.
const SMALLEST_EXCERPT_BYTES: usize = 1 << 10;

#[derive(Clone, Copy)]
pub(super) struct Compactor<'a> {
    pub run: &'a RunContext,
    pub path: &'a StepPath,
    pub model: &'a Model,
    /// What the user wants kept above all.
    pub focus: &'a str,
}

impl Compactor<'_> {
    /// It frees well more than is needed, since each compaction costs the provider's cache. False if nothing changed.
    pub async fn make_room(self, transcript: &mut Transcript, budget: usize) -> Result<bool, Halt> {
        let (size, is_too_long) = (transcript.size(), transcript.turns() > MOST_TURNS);
        if size <= budget && !is_too_long {
            return Ok(false);
        }
        let pinned = transcript.pinned_size();
        let free = budget.saturating_sub(pinned);
        let mut changed = false;
        if size > budget {
            changed |= self.clear(transcript, transcript.clearing_for(size - pinned - free / 2));
        }
        if let Some(before) = transcript.start_of_last(free / 4, MOST_TURNS / 4) {
            let loose = transcript.size() - pinned;
            let is_worth_it = loose > free * 3 / 4 && transcript.size_before(&before) > free / 4;
            if is_too_long || loose > free || is_worth_it {
                changed |= self.summarise(transcript, &before, free / 4).await?;
            }
        }
        if let Some(excess @ 1..) = transcript.size().checked_sub(budget) {
            changed |= self.clear(transcript, transcript.shortening_for(excess));
        }
        // The newest calls are too long by themselves.
        if let Some(end) = transcript.end().filter(|end| transcript.size_before(end) > free) {
            changed |= self.summarise(transcript, &end, free / 4).await?;
        }
        Ok(changed)
    }

    fn clear(self, transcript: &mut Transcript, clearing: Option<Clearing>) -> bool {
        clearing.map(|clearing| self.record(transcript, Some(clearing), None)).is_some()
    }

    /// The transcript reads the event again later, which changes nothing more.
    fn record(self, transcript: &mut Transcript, clearing: Option<Clearing>, summary: Option<Summary>) {
        let tokens_before = transcript.size() as u32;
        transcript.compact(clearing.as_ref(), summary.as_ref());
        self.run.log.record(RunEvent::Compacted {
            step: self.path.clone(),
            clearing,
            summary: summary.map(Box::new),
            tokens_before,
            tokens_after: transcript.size() as u32,
        });
    }

    /// What is too long for one request is summarised piece by piece, each with the summary so far.
    async fn summarise(
        self,
        transcript: &mut Transcript,
        before: &Mark,
        tokens: usize,
    ) -> Result<bool, Halt> {
        let bytes = tokens.clamp(SMALLEST_SUMMARY, LARGEST_SUMMARY) * BYTES_PER_TOKEN;
        // A client's history would be paid for with each of its requests, and the starter model cannot summarise.
        let has_writer = !self.model.is_starter() && !transcript.is_clients(before);
        let system = summary::instructions(bytes / 2, self.focus);
        let mut most_bytes = usize::MAX;
        let mut changed = false;
        while transcript.size_before(before) > 0 {
            let request = ChatRequest { system: &system, ..ChatRequest::default() };
            let room = (window::room(self.model, &request) * BYTES_PER_TOKEN).min(most_bytes);
            let mut end = before.clone();
            let mut text = transcript.summary().map(|summary| summary.text.clone()).unwrap_or_default();
            if let Some(excerpt) = transcript.excerpt(before, room).filter(|_| has_writer) {
                self.run.check_budget(self.model).await?;
                end = excerpt.before.clone();
                let input = transcript.text_of(&excerpt);
                let input_bytes = input.len();
                match self.ask(request, input, excerpt).await {
                    Ok(written) if written.is_empty() => {}
                    Ok(written) => text = shortened(&written, bytes / 2).into_owned(),
                    Err(ModelError::ContextOverflow { .. })
                        if input_bytes.min(most_bytes) > SMALLEST_EXCERPT_BYTES =>
                    {
                        most_bytes = input_bytes.min(most_bytes) / 2;
                        continue;
                    }
                    Err(error) => {
                        return Err(Halt::from(error).at("The conversation could not be summarised"));
                    }
                }
            }
            let summary = summary::with_lists(self.run, self.path, transcript, end, text, bytes);
            self.record(transcript, None, Some(summary));
            changed = true;
        }
        Ok(changed)
    }

    async fn ask(
        self,
        request: ChatRequest<'_>,
        input: String,
        excerpt: Excerpt,
    ) -> Result<String, ModelError> {
        let Self { run, path, model, .. } = self;
        let request = ChatRequest {
            messages: &[Message::User(input.into())],
            max_tokens: Some(window::reply_room(model, None) as u32),
            ..request
        };
        let facts = RequestFacts {
            prompt: Some(stream::keep_prompt(run, request.system)),
            summarising: Some(excerpt),
            window: window::of_summary(model, &request),
            ..RequestFacts::default()
        };
        let reply = stream::ask(run, path, model, &request, facts).await?;
        Ok(run.snapshot.redactor.text(reply.text.trim().to_owned()))
    }
}

/// `/compact`. The model that answered last writes the summary, so that a local conversation stays local.
pub(crate) async fn compact(run: &RunContext, focus: &str) -> Result<String, Halt> {
    let path = &COMPACT_STEP.into();
    let last_model = run.earlier.chat_events().find_map(|event| match event {
        RunEvent::StepStarted { call: Some(setup), .. } => Some(setup.model.as_str()),
        _ => None,
    });
    let work = async {
        run.begin(path, None, &run.info.message, &[], None).await?;
        let mut transcript = super::open_transcript(run, path).await?;
        super::catch_up(run, path, &mut transcript).await?;
        let Some(end) = transcript.end().filter(|_| run.client_context.is_none()) else {
            return Ok("There is nothing new to summarise.".to_owned().into());
        };
        let step = super::Step { model: last_model, ..super::Step::default() };
        let model = &super::model_for(&run.snapshot, &run.info.agent, &step)?;
        let focus = &run.snapshot.redactor.text(focus.to_owned());
        let before = transcript.size();
        let tokens = model.context_window() as usize / 10;
        Compactor { run, path, model, focus }.summarise(&mut transcript, &end, tokens).await?;
        Ok(format!("Summarised the conversation, from about {before} tokens to {}.", transcript.size())
            .into())
    };
    Ok(run.once(path, work).await?.content.into_text())
}
