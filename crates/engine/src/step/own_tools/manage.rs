//! The tools that manage skills. A change that is invalid fails before anyone is asked.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use skillwire_protocol::{JournalSource, Preview};
use skillwire_state::management::{Management, ManagementCall};

use crate::step::handler::{CallSite, CallSource, Handler, Invocation, Running};

impl Handler for Management {
    fn preview<'a>(&'a self, call: &'a Invocation<'_>) -> BoxFuture<'a, Result<Preview, String>> {
        let diff = Arc::clone(&call.site.run.resources.manager).preview(request(self.clone(), call.site));
        Box::pin(async { diff.await?.ok_or_else(|| "The skill is like that already.".into()) })
    }

    fn run<'a>(self: Box<Self>, call: &'a mut Invocation<'_>) -> Running<'a> {
        let done = Arc::clone(&call.site.run.resources.manager)
            .perform(request(*self, call.site), call.approved.take());
        Box::pin(async { Ok(done.await.into()) })
    }
}

fn request(tool: Management, CallSite { run, source, .. }: CallSite<'_>) -> ManagementCall {
    let source = if matches!(source, CallSource::Client) { JournalSource::Mcp } else { JournalSource::Agent };
    ManagementCall { tool, agent: run.info.agent.clone(), source, run: Some(run.info.id.clone()) }
}
