//! Has the allocator return to the system what a server no longer needs.

use std::convert::Infallible;
use std::ffi::c_long;
use std::time::Duration;

use mimalloc::sys::mi_option_purge_delay;

/// While a server starts, freed memory is returned at once. Otherwise what it keeps for life would be put into
/// pages that its start had filled, and those could never be returned.
pub struct Starting {
    usual_delay: c_long,
}

impl Starting {
    pub fn begin() -> Self {
        let usual_delay = mimalloc::option_get(mi_option_purge_delay);
        mimalloc::option_set(mi_option_purge_delay, 0);
        Self { usual_delay }
    }

    /// The allocator returns freed memory only in the course of allocating, so an idle server would keep all that it
    /// needed for its last busy spell. This runs on the main thread, where it holds up no request.
    pub async fn then_give_back(self) -> Infallible {
        mimalloc::option_set(mi_option_purge_delay, self.usual_delay);
        let mut pause = Duration::from_millis(250);
        loop {
            tokio::time::sleep(std::mem::replace(&mut pause, Duration::from_secs(30))).await;
            mimalloc::collect(true);
        }
    }
}
