//! Running the parts of one job side by side: the items of a for-each, or the workers of a call.

use std::collections::VecDeque;

use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};

use super::{Halt, RunContext};

pub(crate) struct Width {
    /// The most parts that run at once.
    pub running: usize,
    /// The most that run or wait for a person.
    pub open: usize,
}

/// Each part's result, in order. After a failure nothing new starts, and what is running finishes.
pub(crate) async fn fan_out<T, F: Future<Output = Result<T, Halt>>>(
    run: &RunContext,
    count: usize,
    width: Width,
    part: impl Fn(usize) -> F,
) -> Result<Vec<T>, Halt> {
    let mut answers = run.log.answer_signal();
    let mut ready: VecDeque<usize> = (0..count).collect();
    let mut results: Vec<Option<T>> = (0..count).map(|_| None).collect();
    let mut running = FuturesUnordered::new();
    let mut waiting = Vec::new();
    let mut stop = None;
    loop {
        while stop.is_none()
            && running.len() < width.running
            && running.len() + waiting.len() < width.open
            && let Some(index) = ready.pop_front()
        {
            running.push(part(index).map(move |result| (index, result)));
        }
        tokio::select! {
            biased;
            finished = running.next() => match finished {
                None => break,
                Some((index, Ok(result))) => results[index] = Some(result),
                Some((index, Err(Halt::Waiting))) => waiting.push(index),
                Some((_, Err(failure @ Halt::Failed(_)))) => _ = stop.get_or_insert(failure),
                Some((_, Err(halt))) => stop = Some(halt),
            },
            // A part that has its answer need not wait for the others to finish.
            Ok(()) = answers.changed(), if !waiting.is_empty() => {
                waiting.drain(..).rev().for_each(|index| ready.push_front(index));
            }
        }
    }
    results.into_iter().collect::<Option<_>>().ok_or(stop.unwrap_or(Halt::Waiting))
}
