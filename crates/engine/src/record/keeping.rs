//! How soon each kind of event has to be on disk.

use skillwire_protocol::RunEvent;

#[derive(PartialEq)]
pub enum Keeping {
    /// Goes along with the next write.
    Later,
    /// Written as soon as the run pauses for anything.
    Soon,
    /// The same, and clients hear of it only afterwards.
    BeforeShown,
}

pub fn keeping(event: &RunEvent) -> Keeping {
    match event {
        RunEvent::Started { .. }
        | RunEvent::Routed { .. }
        | RunEvent::Versions { .. }
        | RunEvent::StepStarted { .. }
        | RunEvent::Token { .. }
        | RunEvent::ModelCalled { .. }
        | RunEvent::FilesShown { .. }
        | RunEvent::ToolsShown { .. }
        | RunEvent::ToolCalled { effects: false, .. } => Keeping::Later,
        RunEvent::Replied { .. }
        | RunEvent::ToolRequested { .. }
        | RunEvent::ReplyStopped { .. }
        | RunEvent::StepReopened { .. }
        | RunEvent::ToolFinished { .. }
        | RunEvent::ToolRefused { .. }
        | RunEvent::Activated { .. }
        | RunEvent::AskedAgain { .. }
        | RunEvent::Compacted { .. }
        | RunEvent::Joined { .. }
        | RunEvent::FilesChanged { .. }
        | RunEvent::Notice { .. }
        | RunEvent::ToolPaused { .. }
        | RunEvent::Connected { .. }
        | RunEvent::Sent { .. }
        | RunEvent::NewConversation { .. } => Keeping::Soon,
        RunEvent::ToolCalled { effects: true, .. }
        | RunEvent::ApprovalRequested { .. }
        | RunEvent::ApprovalResolved { .. }
        | RunEvent::StepFinished { .. }
        | RunEvent::Steered { .. }
        | RunEvent::Waiting
        | RunEvent::Resumed
        | RunEvent::Finished { .. } => Keeping::BeforeShown,
    }
}
