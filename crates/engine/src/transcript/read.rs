//! From events to a transcript: the earlier turns, a client's own history, and the step itself.

use std::sync::Arc;

use skillwire_common::keys::Redactor;
use skillwire_protocol::{
    ClientContext, FileInfo, Mark, RunEvent, RunRecord, RunStatus, StepPath, StepSetup, StepStatus,
};
use skillwire_store::Store;

use super::Transcript;
use super::entry::{Body, CallResult, Entry, Files, Speaker};
use crate::client_history;
use crate::record::{Log, RunHistory};
use crate::run::{Earlier, Halt, is_turn};

/// Leaving a turn's shortlist out of the history makes the provider read that turn's calls anew, once. With so many
/// bytes of them, it is cheaper to leave it in.
const BYTES_WORTH_A_SHORTLIST: usize = 8 << 10;
const LONGEST_TOOL_NAME: usize = 64;
const NOT_MADE: &str = "This call was not made.";
const CUT_OFF: &str =
    "This call has no result, since the turn stopped while it ran. It may have taken effect.";

type Records = Vec<Arc<RunRecord>>;

/// Where the texts are that events name by hash.
#[derive(Clone, Copy)]
pub struct Shelf<'a> {
    pub store: &'a Store,
    /// Of the run in progress, whose latest texts may not be stored yet.
    pub log: Option<&'a Arc<Log>>,
}

impl Shelf<'_> {
    pub async fn text(self, hash: &str) -> Result<Option<String>, Halt> {
        match (self.store.text(hash).await?, self.log) {
            (None, Some(log)) => {
                log.stored().await?;
                Ok(self.store.text(hash).await?)
            }
            (text, _) => Ok(text),
        }
    }
}

/// What a step's transcript begins with, from its run's log.
pub struct Beginning {
    run: String,
    is_chat: bool,
    context: Option<ClientContext>,
    /// The ids of the calls of the run's other steps, which later turns will see beside this one's.
    call_ids: Vec<String>,
}

/// How a step's events are read.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Own,
    /// The first step of an earlier turn.
    First {
        keeps_preface: bool,
    },
    /// A later step of its chain, whose input only repeats the request and the last answer.
    Later,
}

impl RunHistory {
    pub fn beginning(&self, step: &StepPath) -> Beginning {
        let is_chat = self.is_chat_step(step);
        let others = if is_chat { self.chat_steps() } else { Vec::new() };
        let others = others.into_iter().filter(|(other, _)| *other != step).flat_map(|(_, records)| records);
        let calls = others.flat_map(|record| match &record.event {
            RunEvent::Replied { calls, .. } => calls.as_slice(),
            _ => &[],
        });
        Beginning {
            run: self.records.first().map(|first| first.run.clone()).unwrap_or_default(),
            is_chat,
            context: self.opening().context.filter(|_| is_chat).cloned(),
            call_ids: calls.map(|call| call.id.clone()).collect(),
        }
    }

    /// The step's events that the transcript has yet to read.
    pub fn unread(&self, step: &StepPath, transcript: &Transcript) -> (Records, usize) {
        let own = self.step(step);
        let unread = match transcript.events_read {
            0 if self.is_chat_step(step) => self.with_carried(own, 0),
            read => own.get(read..).unwrap_or_default().to_vec(),
        };
        (unread, own.len())
    }

    /// A step's events, with the compactions and joined messages of the steps before it from event `from` on.
    fn with_carried(&self, own: &[Arc<RunRecord>], from: u32) -> Records {
        let Some((first, rest)) = own.split_first() else { return Vec::new() };
        let carried = self.lasting.iter().filter(|record| (from..first.n).contains(&record.n));
        let (messages, compactions): (Vec<_>, Vec<_>) =
            carried.partition(|record| matches!(record.event, RunEvent::Steered { .. }));
        compactions.into_iter().chain([first]).chain(messages).chain(rest).cloned().collect()
    }
}

impl Transcript {
    /// With all that comes before the step's own events.
    pub async fn open(
        beginning: Beginning,
        earlier: &Earlier,
        redactor: Redactor,
        shelf: Shelf<'_>,
    ) -> Result<Self, Halt> {
        let Beginning { run, is_chat, context, call_ids } = beginning;
        let mut transcript = Self { redactor, ..Self::default() };
        for history in earlier.runs.iter().filter(|_| is_chat) {
            transcript.read_turn(history, shelf).await?;
        }
        let exchanges = context.iter().flat_map(client_history::turns);
        for exchange in exchanges.filter(|exchange| !exchange.answer.trim().is_empty()) {
            let start = Mark { run: run.clone(), ..Mark::default() };
            let files = Files { ids: exchange.files.clone(), ..Files::default() };
            transcript.push_user(start.clone(), Speaker::User, &exchange.message, files).is_clients = true;
            transcript.push_reply(start, &exchange.answer).is_clients = true;
        }
        transcript.call_ids.extend(call_ids);
        Ok(transcript)
    }

    /// Takes what [`RunHistory::unread`] gives.
    pub async fn read(&mut self, (records, count): (Records, usize), shelf: Shelf<'_>) -> Result<(), Halt> {
        self.events_read = count;
        self.read_step(&records, Part::Own, shelf).await
    }

    async fn read_turn(&mut self, history: &RunHistory, shelf: Shelf<'_>) -> Result<(), Halt> {
        if !is_turn(history) {
            return self.read_step(&history.lasting, Part::Later, shelf).await;
        }
        let mut steps = history.chat_steps();
        // The call in which the model only chose is no part of the turn.
        if steps.len() > 1 && steps[0].0.as_str().parse::<u32>().is_err() {
            steps.remove(0);
        }
        if steps.is_empty() {
            let opening = history.opening();
            self.push_user(
                mark_of(&history.records[0]),
                Speaker::User,
                opening.message,
                listed(opening.files),
            );
        }
        let mut from = 0;
        for (path, own) in &steps {
            let part =
                if from == 0 { Part::First { keeps_preface: keeps_preface(own) } } else { Part::Later };
            self.read_step(&history.with_carried(own, from), part, shelf).await?;
            let last = &own[own.len() - 1];
            from = last.n + 1;
            if let Some(result) = history.settled(path).filter(|result| result.status == StepStatus::Done) {
                let cut =
                    result.cut.map(|cut| format!("\n\n[This stops short, at {cut}.]")).unwrap_or_default();
                self.push_reply(mark_of(last), &(result.output + &cut));
            }
        }
        if let Some((ending, last)) = ending(history, steps.is_empty()).zip(history.records.last()) {
            self.push_reply(mark_of(last), &ending);
        }
        Ok(())
    }

    async fn read_step(
        &mut self,
        records: &[Arc<RunRecord>],
        part: Part,
        shelf: Shelf<'_>,
    ) -> Result<(), Halt> {
        let is_own = part == Part::Own;
        let mut has_begun = is_own && self.entries.iter().any(|entry| entry.is_own);
        for record in records {
            let mark = mark_of(record);
            let added = match &record.event {
                RunEvent::StepStarted { call, .. } if has_begun => {
                    self.entries.retain(|entry| !entry.is_correction || entry.mark.run != record.run);
                    if is_own {
                        let text = self.preface(call.as_ref(), shelf).await?;
                        self.entries
                            .iter_mut()
                            .find(|entry| entry.is_own)
                            .into_iter()
                            .for_each(|input| input.set_preface(text.clone()));
                    }
                    None
                }
                RunEvent::StepStarted { call: Some(_), skill, .. } if part == Part::Later => {
                    let text =
                        format!("[The {} skill goes on from there.]", skill.as_deref().unwrap_or("next"));
                    Some(self.push_user(mark, Speaker::Skillwire, &text, Files::default()))
                }
                RunEvent::StepStarted { call: Some(setup), input, files, .. } => {
                    let preface = self
                        .preface(Some(setup).filter(|_| part != Part::First { keeps_preface: false }), shelf)
                        .await?;
                    let entry = self.push_user(mark, Speaker::User, input, listed(files));
                    entry.set_preface(preface);
                    Some(entry)
                }
                RunEvent::Steered { message, files, .. } => {
                    Some(self.push_user(mark, Speaker::User, message, listed(files)))
                }
                RunEvent::Replied { text, calls, .. } if calls.is_empty() => {
                    self.faulty_reply = Some(text.clone());
                    None
                }
                RunEvent::Replied { .. } => self.push_round(record),
                RunEvent::AskedAgain { text, .. } => {
                    if let Some(reply) = self.faulty_reply.take() {
                        let entry = self.push_reply(mark.clone(), &reply);
                        (entry.is_own, entry.is_correction) = (is_own, true);
                    }
                    let entry = self.push_user(mark, Speaker::Skillwire, text, Files::default());
                    entry.is_correction = true;
                    Some(entry)
                }
                RunEvent::FilesShown { step, with, call, view } => {
                    let view = serde_json::from_str(&self.text(view, shelf).await?).ok();
                    if let Some(files) = self.files_at(with, call.as_deref()) {
                        files.view = view.zip(Some((record.run.clone(), step.clone())));
                    }
                    None
                }
                RunEvent::Activated { .. } if is_own => {
                    let round =
                        self.entries.iter_mut().rfind(|entry| matches!(entry.body, Body::Round { .. }));
                    round.into_iter().for_each(|round| round.is_pinned = true);
                    None
                }
                RunEvent::Compacted { clearing, summary, .. } => {
                    self.compact(clearing.as_ref(), summary.as_deref());
                    None
                }
                event => {
                    self.read_result(event);
                    None
                }
            };
            if let Some(entry) = added {
                (entry.is_own, entry.is_pinned) = (is_own, is_own && entry.is_request());
                has_begun = true;
            }
        }
        Ok(())
    }

    fn read_result(&mut self, event: &RunEvent) {
        let (call, text) = match event {
            RunEvent::ToolCalled { call, effects: true, .. } => (call, CUT_OFF),
            RunEvent::ToolFinished { call, output: text, .. }
            | RunEvent::ToolRefused { call, reason: text, .. } => (call, text.as_str()),
            _ => return,
        };
        let round = self.entries.iter_mut().rev().find_map(|entry| match &mut entry.body {
            Body::Round { results, .. } => Some(results),
            _ => None,
        });
        let Some(result) = round.into_iter().flatten().find(|result| result.id == *call) else { return };
        result.text = self.redactor.text(text.to_owned());
        if let RunEvent::ToolFinished { ok, shortened, files, .. } = event {
            (result.ok, result.is_shortened, result.files) = (*ok, *shortened, listed(files));
        }
    }

    async fn preface(&mut self, setup: Option<&StepSetup>, shelf: Shelf<'_>) -> Result<String, Halt> {
        match setup.and_then(|setup| setup.preface.as_ref()) {
            Some(hash) => self.text(hash, shelf).await,
            None => Ok(String::new()),
        }
    }

    async fn text(&mut self, hash: &str, shelf: Shelf<'_>) -> Result<String, Halt> {
        Ok(match self.texts.remove(hash) {
            Some(text) => text.to_string(),
            None => shelf.text(hash).await?.unwrap_or_default(),
        })
    }

    fn files_at(&mut self, mark: &Mark, call: Option<&str>) -> Option<&mut Files> {
        let files = match &mut self.entries.iter_mut().rfind(|entry| entry.mark == *mark)?.body {
            Body::User { files, .. } => files,
            Body::Round { results, .. } => {
                &mut results.iter_mut().find(|result| Some(&*result.id) == call)?.files
            }
            Body::Reply(_) => return None,
        };
        Some(files).filter(|files| !files.is_empty())
    }

    /// What is carried over from an earlier event goes after the last entry.
    fn push(&mut self, mark: Mark, body: Body) -> &mut Entry {
        let mark = self.end().map_or(mark.clone(), |end| end.max(mark));
        self.entries.push_mut(Entry {
            mark,
            body,
            is_own: false,
            is_pinned: false,
            is_clients: false,
            is_correction: false,
        })
    }

    fn push_user(&mut self, mark: Mark, speaker: Speaker, text: &str, files: Files) -> &mut Entry {
        let text = self.redactor.text(text.to_owned());
        self.push(mark, Body::User { speaker, preface: String::new(), text, files })
    }

    fn push_reply(&mut self, mark: Mark, text: &str) -> &mut Entry {
        self.push(mark, Body::Reply(self.redactor.text(text.to_owned())))
    }

    fn push_round(&mut self, record: &RunRecord) -> Option<&mut Entry> {
        let RunEvent::Replied { step, text, calls } = &record.event else { return None };
        let unmade =
            |id: &String| CallResult { id: id.clone(), text: NOT_MADE.into(), ..CallResult::default() };
        let results = calls.iter().map(|call| unmade(&call.id)).collect();
        let mut calls = calls.clone();
        self.make_ids_unique(&mut calls);
        for call in &mut calls {
            self.call_ids.insert(call.id.clone());
            call.name = acceptable_name(&self.redactor.text(std::mem::take(&mut call.name)));
            call.arguments = self.redactor.text(std::mem::take(&mut call.arguments));
        }
        self.faulty_reply = None;
        let (text, source) = (self.redactor.text(text.clone()), (record.run.clone(), step.clone()));
        Some(self.push(mark_of(record), Body::Round { text, calls, results, source }))
    }
}

/// A model can call anything, but providers refuse a history with a name that no tool could have.
fn acceptable_name(name: &str) -> String {
    let plain = |letter: char| if letter.is_ascii_alphanumeric() || letter == '-' { letter } else { '_' };
    name.chars().map(plain).take(LONGEST_TOOL_NAME).collect()
}

fn mark_of(record: &RunRecord) -> Mark {
    Mark { run: record.run.clone(), n: record.n, part: 0 }
}

fn listed(files: &[FileInfo]) -> Files {
    Files { list: files.to_vec(), ..Files::default() }
}

/// Loaded context never stays: it is large, out of date, and was read under that step's grant.
fn keeps_preface(records: &[Arc<RunRecord>]) -> bool {
    let mut bytes = 0;
    for record in records {
        match &record.event {
            RunEvent::StepStarted { call: Some(StepSetup { loaded: Some(_), .. }), .. } => return false,
            RunEvent::ToolFinished { output: text, .. } | RunEvent::ToolCalled { arguments: text, .. } => {
                bytes += text.len()
            }
            _ => {}
        }
    }
    bytes >= BYTES_WORTH_A_SHORTLIST
}

/// How a turn ended, unless its last step's answer says it all. A pipeline's turn has only this.
fn ending(history: &RunHistory, needs_output: bool) -> Option<String> {
    let this_attempt = history.records.iter().rev().take_while(|record| record.event != RunEvent::Resumed);
    let half_reply = this_attempt.into_iter().find_map(|record| match &record.event {
        RunEvent::ReplyStopped { step, text } if history.is_chat_step(step) => Some(format!("{text}\n\n")),
        _ => None,
    });
    let how = match &history.records.last()?.event {
        RunEvent::Finished { output: Some(output), .. } => return needs_output.then(|| output.clone()),
        RunEvent::Finished { status: RunStatus::Cancelled, .. } => "The user stopped this turn here.".into(),
        RunEvent::Finished { error, .. } => {
            format!("This turn failed here: {}", error.as_deref().unwrap_or_default())
        }
        RunEvent::Waiting => "This turn is not finished. It waits for a person's answer.".into(),
        _ => "This turn was cut off here.".into(),
    };
    Some(format!("{}[{how}]", half_reply.unwrap_or_default()))
}
