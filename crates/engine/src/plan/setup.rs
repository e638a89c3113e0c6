//! A run that installs a skill's packages, with no model.

use skillwire_protocol::{NeedKind, StepPath, ToolCall};
use skillwire_tools::Grant;

use crate::run::{Halt, RunContext};
use crate::step::{CallSite, CallSource};

/// The step that installs this kind of package. No stage can have its id.
pub fn step(kind: NeedKind) -> StepPath {
    if kind == NeedKind::Npm { "$npm" } else { "$pip" }.into()
}

/// The calls that this run was started for. There are none unless it sets a skill up.
pub fn requested(run: &RunContext) -> Vec<(StepPath, ToolCall)> {
    if run.log.history(|history| history.opening().skill.is_none()) {
        return Vec::new();
    }
    let requested = |path: StepPath| Some((path.clone(), super::client_call::requested_in(run, &path)?));
    [NeedKind::Python, NeedKind::Npm].map(step).into_iter().filter_map(requested).collect()
}

pub async fn install(run: &RunContext, calls: Vec<(StepPath, ToolCall)>) -> Result<String, Halt> {
    let id = run.log.history(|history| history.opening().skill.cloned()).unwrap_or_default();
    let entry = run.snapshot.skill(&run.info.agent, &id);
    let entry = entry.ok_or_else(|| Halt::unavailable(format!("The skill {id} is gone.")))?;
    let grant = Grant::for_setup(&run.snapshot.tools, entry);
    for (path, call) in &calls {
        let work = async {
            run.begin(path, None, &run.info.message, &[], None).await?;
            CallSite { run, path, source: CallSource::Setup(&id), share: None }.call_alone(&grant, call).await
        };
        run.once(path, work).await?;
    }
    Ok(format!("Installed the packages of {id}."))
}
