//! Low-priority thread pools, so that heavy computation does not slow the server down.

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};
use skillwire_common::threads::lower_priority;

/// One thread a core. Matrix code that is called on the pool spreads over it, and over no other.
pub(crate) fn low_priority_pool(name: &'static str) -> Result<ThreadPool, ThreadPoolBuildError> {
    ThreadPoolBuilder::new()
        .thread_name(move |index| format!("{name}-{index}"))
        .start_handler(|_| lower_priority())
        // The default aborts the process. The job's caller sees its channel close.
        .panic_handler(move |_| tracing::error!("a job of the {name} threads panicked"))
        .build()
}
