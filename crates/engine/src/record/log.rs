//! One run's log. It numbers events, batches them for the store, and releases them to clients in order.
//!
//! Recording never waits. An event that promises something, such as a finished step, is held back from
//! clients until it is on disk, and [`Log::settle`] waits for the same.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use skillwire_common::keys::holds_mark;
use skillwire_protocol::{
    Actor, ClientContext, Conversation, Decision, RoutedBy, Run, RunEvent, RunRecord, Usage, to_json,
};
use skillwire_state::StateSnapshot;
use skillwire_store::{LARGEST_NOTE_TEXT, Note, OutboxMessage, RunRow, RunWrite, Store, StoreError};
use skillwire_tools::Artifact;
use tokio::sync::watch;

use super::keeping::{Keeping, keeping};
use super::redact::{self, Marks, Revealed};
use super::replies::Replies;
use super::{LiveRuns, Redactor, RunHistory, Watcher, advance, artifacts, memory_owner, replayed, spending};

pub(crate) struct Log {
    store: Store,
    live_runs: Arc<LiveRuns>,
    redactor: Redactor,
    state: Mutex<State>,
    stored: watch::Sender<Stored>,
    answered: watch::Sender<()>,
}

#[derive(Clone, Copy)]
enum Stored {
    /// This many events are on disk.
    Count(u32),
    /// Another process has continued the run.
    Superseded,
}

/// The run was taken over, and this process must leave it alone.
#[derive(Debug)]
pub(crate) struct Superseded;

struct State {
    /// As clients see it, with keys hidden.
    row: RunRow,
    /// As it happened, with its keys.
    history: RunHistory,
    marks: Marks,
    replies: Replies,
    write: RunWrite,
    row_changed: bool,
    write_due: bool,
    /// The number of events that must be on disk for every promise so far to hold.
    promised: u32,
    stored: u32,
    /// Events not yet shown, each with the count that must be stored first.
    outbox: VecDeque<(Arc<RunRecord>, String, u32)>,
    /// The run has ended or waits, and takes no more answers.
    closed: bool,
    answers: u32,
}

impl Log {
    /// Opens the log of a new run, or of a stored one with its events.
    pub fn open(
        store: Store,
        live_runs: Arc<LiveRuns>,
        snapshot: &StateSnapshot,
        run: Run,
        events: Vec<RunRecord>,
        watcher: Option<Watcher>,
    ) -> Arc<Self> {
        let count = events.len() as u32;
        let mut state = State {
            write: RunWrite { run: run.id.clone(), first: count, ..RunWrite::default() },
            row: RunRow {
                person: memory_owner(&run),
                run: replayed(run, &events),
                key: None,
                skills: Vec::new(),
                builtin: false,
                workspace: snapshot.settings().workspace.clone(),
            },
            history: RunHistory::default(),
            marks: Marks::default(),
            replies: Replies::default(),
            row_changed: false,
            write_due: false,
            promised: count,
            stored: count,
            outbox: VecDeque::new(),
            closed: false,
            answers: 0,
        };
        for record in events {
            note_in_row(&mut state.row, &record.event);
            state.history.push(Arc::new(record));
        }
        live_runs.open(state.row.run.clone(), state.history.records.clone(), watcher);
        Arc::new(Self {
            store,
            live_runs,
            redactor: snapshot.redactor.clone(),
            state: state.into(),
            stored: watch::Sender::new(Stored::Count(count)),
            answered: watch::Sender::default(),
        })
    }

    pub fn run(&self) -> Run {
        self.state.lock().row.run.clone()
    }

    pub fn conversation(&self) -> String {
        self.state.lock().row.run.conversation.clone()
    }

    /// Whose memory the run recalls, and becomes part of.
    pub fn person(&self) -> String {
        self.state.lock().row.person.clone()
    }

    pub fn usage(&self) -> Usage {
        self.state.lock().row.run.usage
    }

    pub fn outage(&self) -> Option<String> {
        self.store.outage()
    }

    pub fn is_superseded(&self) -> bool {
        matches!(*self.stored.borrow(), Stored::Superseded)
    }

    pub fn history<T>(&self, read: impl FnOnce(&RunHistory) -> T) -> T {
        read(&self.state.lock().history)
    }

    /// Puts the keys back into the events that the log was opened with.
    pub fn take_revealed(&self, revealed: Revealed) {
        if revealed.is_empty() {
            return;
        }
        let mut state = self.state.lock();
        state.marks.hides_keys = true;
        state.marks.lacks_keys |= revealed.lacks_keys;
        let history = std::mem::take(&mut state.history);
        let mut records: Vec<RunRecord> = history.records.into_iter().map(Arc::unwrap_or_clone).collect();
        revealed.put_into(&mut records);
        state.history = RunHistory::of(records);
    }

    /// A file that the run works from has the mark in the place of a key.
    pub fn note_lacking_key(&self) {
        self.state.lock().marks.lacks_keys = true;
    }

    /// The arguments hold the mark of a hidden key, so the call might write that in the key's place.
    pub fn would_pass_on_mark(&self, arguments: &str, by_model: bool) -> bool {
        holds_mark(arguments) && {
            let state = self.state.lock();
            state.marks.may_stand_for_key(&state.history, by_model)
        }
    }

    /// For work that may outlast the run's task. A log that has ended or waits takes nothing more.
    pub fn record_if_open(&self, event: RunEvent) {
        let mut state = self.state.lock();
        if !state.closed {
            self.append(&mut state, event);
        }
    }

    pub fn record(&self, event: RunEvent) {
        self.append(&mut self.state.lock(), event);
    }

    /// Records events and puts messages in the outbox, all in one commit.
    pub fn post(
        &self,
        events: impl IntoIterator<Item = RunEvent>,
        messages: impl IntoIterator<Item = OutboxMessage>,
    ) {
        let mut state = self.state.lock();
        state.write.outbox.extend(messages);
        events.into_iter().for_each(|event| self.append(&mut state, event));
    }

    /// Keeps a prompt or a file that an event names by hash.
    pub fn keep_text(&self, hash: &str, text: &Arc<str>) {
        let text = if self.redactor.finds(&**text) {
            self.redactor.seal(text, hash).into()
        } else {
            Arc::clone(text)
        };
        self.state.lock().write.texts.push((hash.to_owned(), text));
    }

    /// Keeps a prompt that tells of the conversation or the workspace, for as long as the conversation is kept.
    pub fn keep_private_prompt(&self, hash: &str, text: &Arc<str>) {
        let mut state = self.state.lock();
        state.marks.hides_keys |= holds_mark(text);
        state.marks.needs_seal |= holds_mark(text);
        state.write.keepsakes.prompts.push((hash.to_owned(), Arc::clone(text)));
        state.row_changed = true;
    }

    /// Lets later runs recall a call.
    pub fn keep_artifact(&self, rule: Artifact, arguments: &str, output: &str, ok: bool) {
        let [arguments, output] = [arguments, output].map(|text| self.redactor.text(text.to_owned()));
        let mut state = self.state.lock();
        if let Some(artifact) = artifacts::artifact(&state.row, rule, &arguments, &output, ok) {
            state.write.keepsakes.artifacts.push(artifact);
            state.row_changed = true;
        }
    }

    pub fn keep_conversation(&self, conversation: Conversation) {
        self.state.lock().write.conversation = Some(conversation);
    }

    pub fn keep_key(&self, key: String) {
        self.state.lock().row.key = Some(key);
    }

    /// Records a person's answer. False if the approval no longer waits in this log.
    pub fn answer(&self, id: &str, decision: Decision, answered_by: Option<Actor>) -> bool {
        let mut state = self.state.lock();
        let waits = !state.closed && state.history.open.contains_key(id);
        if waits {
            state.answers += 1;
            self.append(&mut state, RunEvent::ApprovalResolved { id: id.to_owned(), decision, answered_by });
            self.answered.send_replace(());
        }
        waits
    }

    /// A receiver that wakes whenever a person answers one of the run's approvals.
    pub fn answer_signal(&self) -> watch::Receiver<()> {
        self.answered.subscribe()
    }

    pub fn answers(&self) -> u32 {
        self.state.lock().answers
    }

    /// Marks the run as waiting, unless an answer has come in since `answers` was read.
    pub fn wait_unless_answered(&self, answers: u32) -> bool {
        let mut state = self.state.lock();
        let unanswered = state.answers == answers;
        if unanswered {
            self.append(&mut state, RunEvent::Waiting);
        }
        unanswered
    }

    /// Sends what is due to the store, without waiting for it.
    pub fn flush(self: &Arc<Self>) {
        let mut state = self.state.lock();
        if !std::mem::take(&mut state.write_due) {
            return;
        }
        let count = state.history.records.len() as u32;
        let superseded = Arc::clone(&state.write.superseded);
        let next = RunWrite { run: state.write.run.clone(), first: count, superseded, ..RunWrite::default() };
        let mut write = std::mem::replace(&mut state.write, next);
        write.events.push(']');
        write.row = std::mem::take(&mut state.row_changed).then(|| state.row.clone());
        let log = Arc::clone(self);
        // Queued under the lock, so that a run's writes keep their order.
        self.store.append(write, move |result| log.committed(count, result));
    }

    /// Waits until every promise so far is on disk.
    pub async fn settle(self: &Arc<Self>) -> Result<(), Superseded> {
        let promised = self.state.lock().promised;
        self.stored_up_to(promised).await
    }

    /// Makes the first `count` events due, if they are not on their way already.
    pub fn hurry(&self, count: u32) {
        let mut state = self.state.lock();
        state.write_due |= state.write.first < count && !state.write.events.is_empty();
    }

    /// Waits until the first `count` events are on disk.
    pub async fn stored_up_to(self: &Arc<Self>, count: u32) -> Result<(), Superseded> {
        self.hurry(count);
        self.flush();
        let mut stored = self.stored.subscribe();
        let reached =
            stored.wait_for(|stored| !matches!(stored, Stored::Count(stored) if *stored < count)).await;
        match reached.as_deref() {
            Ok(Stored::Count(_)) => Ok(()),
            _ => Err(Superseded),
        }
    }

    /// Waits until all that was recorded so far is on disk.
    pub async fn stored(self: &Arc<Self>) -> Result<(), Superseded> {
        self.stored_up_to(self.history(|history| history.records.len() as u32)).await
    }

    fn committed(&self, count: u32, result: Result<(), StoreError>) {
        let mut state = self.state.lock();
        match result {
            Ok(()) => {
                state.stored = count;
                self.release(&mut state);
                self.stored.send_replace(Stored::Count(count));
            }
            Err(_) if self.is_superseded() => {}
            Err(error) => {
                tracing::warn!(target: "runs", "Leaving run {}: {error}", state.write.run);
                self.stored.send_replace(Stored::Superseded);
            }
        }
    }

    fn append(&self, state: &mut State, event: RunEvent) {
        // Tokens are not stored, so a reply that will never be whole is kept by an event of its own.
        for stopped in state.replies.stopped_by(&event) {
            self.append(state, stopped);
        }
        state.replies.apply(&event);
        let n = state.history.records.len() as u32;
        let exact =
            Arc::new(RunRecord { run: state.write.run.clone(), n, at: skillwire_store::now(), event });
        let mut record = Arc::clone(&exact);
        let mut json = to_json(&record);
        let mut stored = None;
        let is_kept = !matches!(exact.event, RunEvent::Token { .. });
        if ((is_kept && std::mem::take(&mut state.marks.needs_seal)) || self.redactor.finds(&json))
            && let Ok(hidden) = redact::hide(&self.redactor, &exact)
        {
            state.marks.hides_keys = true;
            json = to_json(&hidden.shown);
            record = Arc::new(hidden.shown);
            stored = Some(hidden.stored);
        }
        if is_kept {
            // Other servers read events from the store, so there every one is stored before it is shown.
            let keeping = if self.store.is_shared() { Keeping::BeforeShown } else { keeping(&record.event) };
            state.keep(&record, stored.as_ref().unwrap_or(&json), keeping);
            state.history.push(exact);
        }
        let needed = state.promised;
        state.outbox.push_back((record, json, needed));
        self.release(state);
    }

    fn release(&self, state: &mut State) {
        let stored = state.stored;
        while let Some((record, json, _)) = state.outbox.pop_front_if(|(.., needed)| *needed <= stored) {
            self.live_runs.publish(&record, &json);
            if self.store.is_shared() {
                self.tell_peers(&record);
            }
        }
    }

    fn tell_peers(&self, RunRecord { run, n, event, .. }: &RunRecord) {
        let RunEvent::Token { step, text } = event else {
            return self.store.tell(Note::Stored { run: run.clone(), n: *n });
        };
        let mut rest = text.as_str();
        while !rest.is_empty() {
            let (piece, later) = rest.split_at(rest.floor_char_boundary(LARGEST_NOTE_TEXT));
            self.store.tell(Note::Token {
                run: run.clone(),
                n: *n,
                step: step.to_string(),
                text: piece.to_owned(),
            });
            rest = later;
        }
    }
}

impl State {
    fn keep(&mut self, record: &RunRecord, json: &str, keeping: Keeping) {
        let event = &record.event;
        self.write.events.reserve(json.len() + 2);
        self.write.events.push(if self.write.events.is_empty() { '[' } else { ',' });
        self.write.events.push_str(json);
        match event {
            RunEvent::ApprovalRequested { approval } => self.write.opened.push(approval.clone()),
            RunEvent::ApprovalResolved { id, .. } => self.write.closed.push(id.clone()),
            RunEvent::Finished { .. } => self.write.closed.extend(self.history.open.keys().cloned()),
            _ => {}
        }
        if matches!(event, RunEvent::Waiting | RunEvent::Finished { .. }) {
            self.closed = true;
            self.write.spent.extend(spending::unbooked(&self.row.run, &self.history));
        }
        self.row_changed |= self.closed || matches!(event, RunEvent::Started { .. } | RunEvent::Resumed);
        advance(&mut self.row.run, record);
        note_in_row(&mut self.row, event);
        self.write_due |= keeping != Keeping::Later;
        if keeping == Keeping::BeforeShown {
            self.promised = record.n + 1;
        }
    }
}

fn note_in_row(row: &mut RunRow, event: &RunEvent) {
    match event {
        RunEvent::Started { context: Some(ClientContext { user: Some(user), .. }), .. } => {
            row.person = format!("{}/user:{}", row.person, user);
        }
        RunEvent::Joined { .. } => row.builtin = true,
        RunEvent::Routed { routing, .. } => row.builtin = routing.by == RoutedBy::Builtin,
        RunEvent::StepStarted { skill: Some(skill), .. } | RunEvent::Activated { skill, .. }
            if !row.skills.contains(skill) =>
        {
            row.skills.push(skill.clone());
        }
        _ => {}
    }
}
