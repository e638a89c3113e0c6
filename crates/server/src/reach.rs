//! Which runs and conversations a named token can reach. Its own always, and those of others as far as its
//! scopes cover what it would learn or change there. Every way to start or fetch a run goes through here.

use skillwire_engine::EngineError;
use skillwire_files::{FileError, FileRow};
use skillwire_protocol::{Actor, Origin, RunRequest};

use crate::caller::Need;
use crate::error::Failure;
use crate::{Caller, Server};

impl Caller {
    /// How runs and approvals record the caller.
    pub(crate) fn identity(&self) -> Actor {
        match self {
            Self::Owner => Actor::Owner,
            Self::Named { name, .. } => Actor::Token(name.clone()),
        }
    }

    /// To a token that may not read, another's run does not exist.
    pub(crate) async fn reach_run(&self, server: &Server, id: &str) -> Result<(), EngineError> {
        if self.may(Need::Read) || server.engine.run(id).await?.started_by == self.identity() {
            return Ok(());
        }
        Err(EngineError::not_found("run", id))
    }

    /// A file can be reached by whoever uploaded it or started its run, and by whoever may read runs.
    pub(crate) async fn reach_file(&self, server: &Server, id: &str) -> Result<FileRow, FileError> {
        let file = server.engine.files().get(id).await?;
        let is_own = self.may(Need::Owner) || file.owner == self.identity();
        if is_own || (self.may(Need::Read) && server.store.is_file_used(id).await?) {
            return Ok(file);
        }
        Err(FileError::NotFound(id.to_owned()))
    }

    /// As [`Self::reach_file`], for a caller who gets the bytes as they are.
    pub(crate) async fn reach_bytes(&self, server: &Server, id: &str) -> Result<FileRow, Failure> {
        let file = self.reach_file(server, id).await?;
        let snapshot = server.state.snapshot();
        if !self.may(Need::Owner) && server.engine.files().holds_key(&file, &snapshot.redactor).await? {
            let cause = "The file holds a configured key, so only the home's own token can download it.";
            return Err(Failure::missing_scope(cause));
        }
        Ok(file)
    }

    /// The request in the caller's name, if they may make it.
    pub(crate) async fn admit(&self, server: &Server, request: RunRequest) -> Result<RunRequest, Failure> {
        if !self.may(Need::Owner) {
            self.check_options(server, &request).await?;
            self.check_conversation(server, &request).await?;
        }
        Ok(RunRequest { started_by: self.identity(), ..request })
    }

    async fn check_options(&self, server: &Server, request: &RunRequest) -> Result<(), Failure> {
        let earlier =
            request.context.iter().flat_map(|context| &context.history).flat_map(|exchange| &exchange.files);
        for id in request.files.iter().flatten().chain(earlier) {
            self.reach_file(server, id).await?;
        }
        if request.draft.is_some() {
            self.require(Need::Manage, "Running a draft")?;
        }
        // A pipeline can ask for approval on one channel and not on another.
        if matches!(request.channel, Some(Origin::Web | Origin::Cli)) {
            self.require(Need::Manage, "Giving a `channel` other than `api`")?;
        }
        if let Some(editor) = &request.editor {
            self.require(Need::Manage, "Skipping or pinning a pipeline's stages")?;
            if let Some(run) = &editor.reuse {
                self.reach_run(server, run).await?;
            }
        }
        Ok(())
    }

    async fn check_conversation(&self, server: &Server, request: &RunRequest) -> Result<(), Failure> {
        let Some(id) = &request.conversation else { return Ok(()) };
        if !server.conversations.is_anothers(id, &self.identity()).await? {
            return Ok(());
        }
        self.require(Need::Read, "That conversation is someone else's. Going on with it")?;
        if request.replaces.is_some() {
            self.require(Need::Manage, "Replacing turns in someone else's conversation")?;
        }
        let standing = server.store.standing_approvals().await?;
        if standing.iter().any(|approval| approval.conversation.as_ref() == Some(id)) {
            self.require(
                Need::Approve,
                "Going on with someone else's conversation in which an approval stands",
            )?;
        }
        Ok(())
    }

    fn require(&self, need: Need, action: &str) -> Result<(), Failure> {
        match need.name().filter(|_| !self.may(need)) {
            Some(scope) => Err(Failure::missing_scope(format!("{action} needs the scope `{scope}`."))),
            None => Ok(()),
        }
    }
}
