//! The skills, tools and settings that are in force, how clients see them, and the feed of their changes.
//!
//! [`LiveState`] holds the current [`StateSnapshot`], and tells the [`Feed`] what each replacement changed.
//! The engine and authoring both build on this crate, and neither knows the other.

mod changes;
pub mod chats;
mod clients;
pub mod describe;
mod feed;
mod library;
mod live;
pub mod management;
pub mod quotes;
mod ranking;
mod settings;
pub mod skill_text;
mod snapshot;
mod warnings;

pub use feed::{Feed, Published, Subscription};
pub use library::{Library, find_pipeline, put_skill};
pub use live::LiveState;
pub use ranking::{RECENT_TURNS, Ranking};
pub use settings::{AgentConfig, DEFAULT_AGENT, Limits, Retention, Settings, WorkersConfig};
pub use skillwire_context::ContextConfig;
pub use snapshot::{Services, StateSnapshot, did_not_load};
pub use warnings::Warnings;
