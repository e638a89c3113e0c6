//! Letting background work give way to requests.

/// For the calling thread and those that it starts. Beyond Linux it does nothing, since `nice` would slow the
/// whole process there.
pub fn lower_priority() {
    #[cfg(target_os = "linux")]
    let _refused_by_some_containers = rustix::process::nice(10);
}
