//! Attending to a command while it runs: recording its connections, and asking about the hosts that it wants.
//!
//! A run that waits for a person holds no task, so the command is paused and stays with [`crate::run::Processes`].
//! When the run goes on, the same call is entered again and finds it there.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::select_all;
use skillwire_common::threads::blocking;
use skillwire_protocol::{ApprovalKind, ProcessInfo, ProcessState, RunEvent, Verdict};
use skillwire_tools::{Connection, Launch, Process, ToolOutput};
use tokio::time::{Instant, sleep_until};

use super::handler::CallSite;
use crate::run::{Halt, Question, Tracked, changes};

const MOST_IN_BACKGROUND: usize = 8;
/// How long a call waits for a background process to listen, or to fail.
const START_PATIENCE: Duration = Duration::from_secs(2);
const LOST: &str = "The command was stopped while it waited for an answer about a host, because the server restarted \
    or the wait was too long. It may have done part of its work. Run it again if need be: the answer holds.";

/// Ends the command if its call is cut off, as by a timeout or a cancellation.
struct EndOnDrop<'a>(Option<&'a Process>);

impl Drop for EndOnDrop<'_> {
    fn drop(&mut self) {
        self.0.inspect(|process| process.stop());
    }
}

impl CallSite<'_> {
    pub(super) async fn run_command(self, call: &str, launch: Launch) -> Result<ToolOutput, Halt> {
        let (run, processes) = (self.run, &self.run.resources.processes);
        let was_paused = run.log.history(|history| history.is_paused(self.path, call));
        let is_this =
            |info: &ProcessInfo| info.run == run.info.id && info.step == *self.path && info.call == call;
        let paused = if was_paused { processes.find(is_this).pop() } else { None };
        let mut others = processes.in_background(&run.info.conversation);
        others.retain(|other| other.process.state() != ProcessState::Ended);
        if was_paused && paused.is_none() {
            return Ok(ToolOutput::in_doubt(LOST));
        } else if !was_paused && launch.is_background() && others.len() >= MOST_IN_BACKGROUND {
            return Ok(ToolOutput::failure(format!(
                "{MOST_IN_BACKGROUND} background processes are running. Stop one first."
            )));
        }

        let (observer, recording) = changes::begin(run, self.path).await?;
        let tracked = match paused {
            Some(tracked) => {
                observe(&tracked, Some(observer)).await;
                tracked.process.set_paused(false);
                tracked
            }
            None => {
                let (info, idle) = (self.describe(call, &launch), launch.idle_limit());
                processes.add(
                    info,
                    launch.start(processes.loopback(&run.info.conversation), Some(observer)),
                    idle,
                )
            }
        };
        let mut guard = EndOnDrop(Some(&tracked.process));
        let until = tracked.info.background.then(|| Instant::now() + START_PATIENCE);
        let has_started = || tracked.info.background && !tracked.process.addresses().is_empty();
        let attended = self.attend(call, &tracked, until, has_started).await;
        if matches!(attended, Err(Halt::Waiting)) {
            tracked.process.set_paused(true);
            run.log.record(RunEvent::ToolPaused { step: self.path.clone(), call: call.to_owned() });
            observe(&tracked, None).await;
        } else {
            attended.clone()?;
            self.leave(&tracked).await?;
        }
        guard.0 = None;
        let refusal = recording.finish().await;
        attended.map(|()| changes::with_refusal(self.result_of(&tracked), refusal))
    }

    /// Waits for a background process to end, but no longer than `patience`, and gives what it has printed.
    pub(super) async fn read_process(
        self,
        call: &str,
        tracked: &Arc<Tracked>,
        patience: Duration,
    ) -> Result<ToolOutput, Halt> {
        self.run.exposure.read_local_files();
        let attended = self.attend(call, tracked, Some(Instant::now() + patience), || false).await;
        // That reports what it has changed so far. What follows counts among this run's changes.
        self.leave(tracked).await?;
        attended.map(|()| self.result_of(tracked))
    }

    fn describe(self, call: &str, launch: &Launch) -> ProcessInfo {
        let run = &self.run.info;
        // The start of an id is its time, and the end is random.
        let id = skillwire_store::new_id();
        ProcessInfo {
            id: id[id.len() - 8..].to_owned(),
            conversation: run.conversation.clone(),
            run: run.id.clone(),
            step: self.path.clone(),
            call: call.to_owned(),
            skill: self.skill().map(str::to_owned),
            command: launch.text().to_owned(),
            background: launch.is_background(),
            state: ProcessState::Running,
            started_at: skillwire_store::now(),
            addresses: Vec::new(),
            output: String::new(),
        }
    }

    /// What a background process changes between calls can be undone too, as part of this run.
    async fn leave(self, tracked: &Arc<Tracked>) -> Result<(), Halt> {
        if tracked.process.state() != ProcessState::Ended {
            let (observer, recording) = changes::begin(self.run, self.path).await?;
            recording.detach();
            observe(tracked, Some(observer)).await;
        }
        Ok(())
    }

    fn result_of(self, tracked: &Tracked) -> ToolOutput {
        let has_ended = tracked.process.state() == ProcessState::Ended;
        let mut output = tracked.process.take_output();
        if has_ended {
            self.run.resources.processes.remove(|info| info.id == tracked.info.id);
        }
        if tracked.info.background {
            let ports = tracked
                .process
                .addresses()
                .into_iter()
                .map(|address| format!(" It listens on localhost:{}.", address.port()));
            let state = if has_ended {
                "has ended.".into()
            } else {
                format!("is running.{}", ports.collect::<String>())
            };
            output.content =
                format!("{}\n[Process {} {state}]", output.content.text(), tracked.info.id).into();
        }
        output
    }

    /// Until the process has ended, the time has come or `is_enough` holds. The conversation's background processes
    /// are attended to meanwhile, since this command may be waiting for one of them.
    async fn attend(
        self,
        call: &str,
        own: &Arc<Tracked>,
        until: Option<Instant>,
        is_enough: impl Fn() -> bool,
    ) -> Result<(), Halt> {
        let mut all = self.run.resources.processes.in_background(&self.run.info.conversation);
        all.retain(|other| !Arc::ptr_eq(other, own));
        all.insert(0, Arc::clone(own));
        let mut changes: Vec<_> = all.iter().map(|tracked| tracked.process.changes()).collect();
        loop {
            let is_done = own.process.state() == ProcessState::Ended
                || is_enough()
                || until.is_some_and(|time| time <= Instant::now());
            for tracked in &all {
                tracked.touch();
                for Connection { host, port, problem } in tracked.process.take_connections() {
                    self.run.log.record(RunEvent::Connected {
                        step: self.path.clone(),
                        call: call.to_owned(),
                        host,
                        port,
                        problem,
                    });
                }
                if own.process.state() != ProcessState::Ended {
                    self.answer_questions(tracked).await?;
                }
            }
            if is_done {
                return Ok(());
            }
            tokio::select! {
                _ = select_all(changes.iter_mut().map(|changes| Box::pin(changes.changed()))) => {}
                () = sleep_until(until.unwrap_or_else(Instant::now)), if until.is_some() => {}
            }
        }
    }

    async fn answer_questions(self, Tracked { info, process, .. }: &Tracked) -> Result<(), Halt> {
        while let Some(wanted) = process.question() {
            let (name, preview) = wanted.describe(&info.command);
            let question = Question {
                step: self.path,
                kind: ApprovalKind::Call,
                tool: &name,
                // A command can ask about several hosts, and each has an answer of its own.
                call: Some(&name),
                skill: info.skill.as_deref(),
                stage: self.stage().filter(|_| info.step == *self.path && info.run == self.run.info.id),
                preview,
                options: Vec::new(),
            };
            process.answer(&wanted, self.run.ask(question).await?.decision == Verdict::Approve);
        }
        Ok(())
    }
}

async fn observe(tracked: &Arc<Tracked>, observer: Option<Arc<dyn skillwire_tools::Observer>>) {
    let tracked = Arc::clone(tracked);
    blocking(move || tracked.process.observe(observer)).await;
}
