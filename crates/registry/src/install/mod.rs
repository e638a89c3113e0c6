//! Installing skills from git or a folder. A `Plan` says what would change, and `install` changes it.

mod change;
mod contents;
mod error;
mod git;
mod lock;
mod package;
mod plan;
mod source;

pub use change::{delete, install, removal_extent, remove_skill, set_locked, swap_in, uninstall};
pub use contents::{LeftOut, file_diff};
pub use error::InstallError;
pub use lock::{Integrity, Lock, Locked, Verified};
pub use package::Package;
pub use plan::{Plan, Step, plan_add, plan_restore, plan_update};
pub use source::{Location, Source};
