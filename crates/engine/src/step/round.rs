//! One request of a step: its transcript is brought up to date, made to fit, and sent.

use skillwire_models::{ChatRequest, ModelError, Reply, ReplyFormat};
use skillwire_protocol::{Cut, RequestFacts};

use super::compaction::Compactor;
use super::dispatcher::Dispatcher;
use super::stream::{self, ToolsOnRecord};
use super::{Setup, Step, catch_up, open_transcript, output, viewer, window};
use crate::run::{Halt, RunContext};
use crate::transcript::Transcript;

const TOO_MANY_FILES: &str =
    "There are more images and PDFs than one request takes, so the oldest are no longer shown.";

pub(super) struct Asker<'a> {
    run: &'a RunContext,
    step: &'a Step<'a>,
    setup: &'a Setup<'a>,
    pub transcript: Transcript,
    tools: ToolsOnRecord,
}

impl<'a> Asker<'a> {
    pub async fn new(run: &'a RunContext, step: &'a Step<'a>, setup: &'a Setup<'a>) -> Result<Self, Halt> {
        let mut transcript = open_transcript(run, &step.path).await?;
        if !setup.preface.is_empty() {
            transcript.know(skillwire_catalog::hash(setup.preface.as_bytes()), setup.preface.as_str().into());
        }
        catch_up(run, &step.path, &mut transcript).await?;
        Ok(Self { run, step, setup, transcript, tools: ToolsOnRecord::default() })
    }

    /// `limit` is why the model's tools were taken away, if they were.
    pub async fn ask(
        &mut self,
        dispatcher: &mut Dispatcher<'_>,
        has_tools: bool,
        limit: Option<Cut>,
        format: ReplyFormat<'_>,
    ) -> Result<Result<Reply, ModelError>, Halt> {
        let Self { run, step, setup, ref mut transcript, ref mut tools } = *self;
        let (path, model) = (&step.path, &setup.model);
        let with_notice =
            limit.map(|limit| format!("{}\n\n{}", setup.system, output::last_call_notice(limit)));
        let plain = ChatRequest {
            system: with_notice.as_deref().unwrap_or(&setup.system),
            format,
            ..setup.request(step)
        };
        // What the provider said when it found the last request too long. It knows better than the estimates.
        let mut overflow: Option<String> = None;
        loop {
            run.check_budget(model).await?;
            catch_up(run, path, transcript).await?;
            let abilities = viewer::abilities(model, &dispatcher.grant);
            if !transcript.files().is_empty() {
                Box::pin(viewer::show_files(dispatcher.site, &dispatcher.grant, transcript)).await?;
            }

            let request =
                ChatRequest { tools: if has_tools { dispatcher.grant.specs() } else { &[] }, ..plain };
            window::check_fit(model, &request, transcript)?;
            let mut budget = window::budget(model, &request, transcript);
            if overflow.is_some() {
                budget = budget.min(transcript.size().midpoint(transcript.pinned_size()));
            }
            let compactor = Compactor { run, path, model, focus: "" };
            let has_shrunk = Box::pin(compactor.make_room(transcript, budget)).await?;
            if let Some(message) = overflow.take().filter(|_| !has_shrunk) {
                return Err(window::too_large(
                    model,
                    &request,
                    transcript,
                    format_args!(" The provider said: {message}"),
                ));
            }
            if transcript.has_more_to_read() {
                dispatcher.grant.offer_read_result();
            }

            let rendered = transcript.render();
            if rendered.hides_files {
                run.notice(path, TOO_MANY_FILES.into());
            }
            let request = ChatRequest {
                tools: if has_tools { dispatcher.grant.specs() } else { &[] },
                messages: &rendered.messages,
                settled: rendered.settled,
                ..plain
            };
            let system = request.instructions();
            let facts = RequestFacts {
                prompt: (system.len() != setup.system.len()).then(|| stream::keep_prompt(run, &system)),
                tools: tools.keep(run, request.tools),
                window: window::of_step(model, &request, transcript),
                ..RequestFacts::default()
            };
            match stream::ask(run, path, model, &request, facts).await {
                Err(ModelError::ContextOverflow { message, .. }) => overflow = Some(message),
                // The model has just turned out not to take some files, so it is told of them in words.
                Err(ModelError::FilesUnsupported { .. })
                    if viewer::abilities(model, &dispatcher.grant) != abilities => {}
                result => return Ok(result),
            }
        }
    }
}
