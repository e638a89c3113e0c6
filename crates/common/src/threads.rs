//! Where work runs: at low priority, away from the async threads, or apart from its caller.

/// For the calling thread and those that it starts. Beyond Linux it does nothing, since `nice` would slow the
/// whole process there.
pub fn lower_priority() {
    #[cfg(target_os = "linux")]
    let _refused_by_some_containers = rustix::process::nice(10);
}

/// Runs work that takes the processor for long, such as ranking, away from the async threads.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    joined(tokio::task::spawn_blocking(work)).await
}

/// Runs work to its end even if the caller goes away, as a client that hangs up does.
pub async fn detached<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> T {
    joined(tokio::spawn(work)).await
}

async fn joined<T>(task: tokio::task::JoinHandle<T>) -> T {
    match task.await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}
