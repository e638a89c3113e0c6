//! A run's record in full. Its requests are not stored, but made again from the events as they were the first time.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;
use skillwire_models::Message;
use skillwire_protocol::{
    ExportedRequest, RequestFacts, Role, RunDetail, RunEvent, RunExport, SentMessage, SentRequest, StepPath,
    to_json,
};

use crate::error::EngineError;
use crate::lifecycle::Engine;
use crate::record::{Redactor, RunHistory};
use crate::run::{Earlier, Halt, Resources};
use crate::tokens::estimate;
use crate::transcript::{Shelf, Transcript};

pub struct Exporter<'a>(&'a Resources);

impl<'a> Exporter<'a> {
    pub fn new(engine: &'a Engine) -> Self {
        Self(&engine.resources)
    }

    pub async fn export(&self, id: &str) -> Result<RunExport, EngineError> {
        let detail = self.0.follow(id, None).await?;
        let (requests, messages) = self.requests(&detail, None).await?;
        let mut texts = BTreeMap::new();
        for record in &detail.events {
            let hashes: Vec<&String> = match &record.event {
                RunEvent::Versions { files } => files.iter().map(|file| &file.hash).collect(),
                RunEvent::StepStarted { call: Some(setup), .. } => {
                    setup.preface.iter().chain([&setup.prompt]).collect()
                }
                RunEvent::ModelCalled { request: Some(facts), .. } => {
                    facts.prompt.iter().chain(&facts.tools).collect()
                }
                _ => continue,
            };
            for hash in hashes {
                if !texts.contains_key(hash) {
                    texts.extend(self.text(hash).await?.map(|text| (hash.clone(), text)));
                }
            }
        }
        Ok(RunExport { detail, texts, requests, messages })
    }

    /// The request of the run's `model.called` event with the number `n`.
    pub async fn request(&self, id: &str, n: u32) -> Result<SentRequest, EngineError> {
        let (mut requests, messages) = self.requests(&self.0.follow(id, None).await?, Some(n)).await?;
        let request =
            requests.pop().ok_or_else(|| EngineError::not_found("recorded request", &n.to_string()))?;
        let tools = match &request.tools {
            Some(hash) => self.text(hash).await?,
            None => Some("[]".into()),
        };
        let tools = tools.and_then(|json| serde_json::from_str(&json).ok());
        let system = self.text(&request.system).await?;
        Ok(SentRequest {
            is_whole: request.is_whole && system.is_some() && tools.is_some(),
            model: request.model,
            system: system.unwrap_or_default(),
            tools: tools.unwrap_or_default(),
            messages: request.messages.iter().map(|place| messages[*place as usize].clone()).collect(),
        })
    }

    async fn text(&self, hash: &str) -> Result<Option<String>, EngineError> {
        // With no keys to put back, each sealed mark becomes the plain one.
        Ok(self.0.store.text(hash).await?.map(|text| Redactor::default().unseal(&text, hash).text))
    }

    /// All of the run's requests, or only one, and their messages.
    async fn requests(
        &self,
        RunDetail { run, events }: &RunDetail,
        only: Option<u32>,
    ) -> Result<(Vec<ExportedRequest>, Vec<SentMessage>), EngineError> {
        let shelf = Shelf { store: &self.0.store, log: None };
        let redactor = &self.0.state.snapshot().redactor;
        let mut history = RunHistory::default();
        let mut earlier = Earlier::default();
        let mut transcripts: HashMap<StepPath, Transcript> = HashMap::new();
        let mut requests = Vec::new();
        let mut messages: IndexMap<String, SentMessage> = IndexMap::new();
        for record in events {
            match &record.event {
                RunEvent::ModelCalled { step, model, request: Some(facts), .. }
                    if only.is_none_or(|n| n == record.n) =>
                {
                    if facts.history_at != earlier.at {
                        earlier =
                            Earlier::load(self.0, &run.conversation, &run.agent, &run.id, facts.history_at)
                                .await?;
                    }
                    let transcript = match transcripts.entry(step.clone()) {
                        Entry::Occupied(known) => known.into_mut(),
                        Entry::Vacant(place) => {
                            let opened =
                                Transcript::open(history.beginning(step), &earlier, redactor.clone(), shelf);
                            place.insert(opened.await.map_err(unreadable)?)
                        }
                    };
                    transcript.read(history.unread(step, transcript), shelf).await.map_err(unreadable)?;
                    let (sent, is_whole) = messages_of(transcript, facts);
                    let places = sent
                        .iter()
                        .map(as_sent)
                        .map(|message| messages.insert_full(to_json(&message), message).0 as u32);
                    requests.push(ExportedRequest {
                        n: record.n,
                        step: step.clone(),
                        model: model.clone(),
                        system: facts
                            .prompt
                            .clone()
                            .or_else(|| prompt_of(&history, step))
                            .unwrap_or_default(),
                        tools: facts.tools.clone(),
                        messages: places.collect(),
                        is_whole,
                    });
                }
                RunEvent::StepFinished { step, .. } => drop(transcripts.remove(step)),
                RunEvent::Resumed | RunEvent::StepReopened { .. } => transcripts.clear(),
                _ => {}
            }
            history.push(record.clone().into());
        }
        Ok((requests, messages.into_values().collect()))
    }
}

/// The messages, and whether they have the size that was recorded.
fn messages_of(transcript: &Transcript, facts: &RequestFacts) -> (Vec<Message>, bool) {
    let Some(excerpt) = &facts.summarising else {
        let size = transcript.window_use();
        let is_whole = (size.context, size.messages, size.calls)
            == (facts.window.context, facts.window.messages, facts.window.calls);
        return (transcript.render().messages, is_whole);
    };
    let text = transcript.text_of(excerpt);
    let is_whole = estimate(&text) == facts.window.messages as usize;
    (vec![Message::User(text.into())], is_whole)
}

fn prompt_of(history: &RunHistory, step: &StepPath) -> Option<String> {
    history.step(step).iter().rev().find_map(|record| match &record.event {
        RunEvent::StepStarted { call, .. } => Some(call.as_ref()?.prompt.clone()),
        _ => None,
    })
}

fn as_sent(message: &Message) -> SentMessage {
    let (role, call) = match message {
        Message::User(_) => (Role::User, None),
        Message::Assistant { .. } => (Role::Assistant, None),
        Message::Tool { call, .. } => (Role::Tool, Some(call.clone())),
    };
    SentMessage {
        role,
        text: message.text().into_owned(),
        calls: message.calls().to_vec(),
        call,
        files: message.files().map(|file| file.name.clone()).collect(),
    }
}

fn unreadable(halt: Halt) -> EngineError {
    EngineError::Unavailable(match halt {
        Halt::Failed(failure) => failure.message,
        other => format!("{other:?}"),
    })
}
