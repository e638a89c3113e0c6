//! The management tools of models and MCP clients, which may do less than a person.

use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use skillwire_catalog::slug;
use skillwire_protocol::{JournalAction, JournalEntry, JournalKind, JournalSide, Preview, PreviewFormat};
use skillwire_state::management::{Management, ManagementCall, SkillManager};

use skillwire_store::JournalFilter;

use crate::journal::{Author, Planned};
use crate::planner::SkillEditPlanner;
use crate::{Authoring, AuthoringError, Result, text_of};

const LISTED_ENTRIES: u32 = 20;

impl SkillManager for Authoring {
    fn preview(self: Arc<Self>, call: ManagementCall) -> BoxFuture<'static, Result<Option<Preview>, String>> {
        async move { self.look(move |this| this.show(&call, &this.plan(&call)?)).await.map_err(sentence) }
            .boxed()
    }

    fn perform(
        self: Arc<Self>,
        call: ManagementCall,
        approved: Option<Preview>,
    ) -> BoxFuture<'static, Result<String, String>> {
        async move {
            match call.tool.clone() {
                Management::Get { name } => {
                    self.look(move |this| {
                        Ok(text_of(&this.planner_of(&call).entry(&name)?.skill.path)?.content)
                    })
                    .await
                }
                Management::History { name } => self.list(&call, name).await,
                _ => self.in_turn(move |this| this.carry_out(&call, approved)).await,
            }
            .map_err(sentence)
        }
        .boxed()
    }
}

impl Authoring {
    fn planner_of<'a>(&'a self, call: &'a ManagementCall) -> SkillEditPlanner<'a> {
        SkillEditPlanner { agent: &call.agent, ..self.planner() }
    }

    fn plan(&self, call: &ManagementCall) -> Result<Planned<'static>> {
        let planner = self.planner_of(call);
        let planned = match &call.tool {
            Management::Create { name, content } => planner.create(name, content),
            Management::Update { name, content } => planner.edit(name, |_, _| Ok(content.clone())),
            Management::Patch { name, patch } => planner.patch(name, patch),
            Management::Rename { name, new_name } => planner.rename(name, new_name),
            Management::Delete { name } => planner.delete(name),
            Management::Revert { entry, name, force } => {
                let id = entry.map_or_else(|| self.latest(&planner, name.as_deref()), Ok)?;
                self.journal.plan_revert(id, force.unwrap_or_default(), planner.snapshot.catalog())
            }
            Management::Get { .. } | Management::History { .. } => Err(refused("this tool only reads")),
        }?;
        let is_disabled = |id: &String| planner.entry(id).is_ok_and(|entry| !entry.enabled);
        if planned.kind != JournalKind::Skill {
            Err(refused("only the user can undo a change to a pipeline or to the directives"))
        } else if !planned.change.relinks.is_empty() {
            Err(refused("this change also updated what uses the skill, so only the user can undo it"))
        } else if planned.change.places.is_empty() {
            Err(refused("only the user can switch a skill on or off"))
        } else if planned.renamed_from.iter().chain([&planned.target]).any(is_disabled) {
            Err(refused("the user has switched this skill off"))
        } else if !planned.change.places.iter().all(|place| planner.owns(&place.path)) {
            Err(refused("this skill is shared with other agents, or belongs to one. Create one of your own"))
        } else {
            Ok(planned)
        }
    }

    /// `None` for a change that changes nothing.
    fn show(&self, call: &ManagementCall, planned: &Planned<'_>) -> Result<Option<Preview>> {
        let target = &planned.target;
        let title = match (planned.action, planned.reverts, &planned.renamed_from) {
            _ if planned.changes_nothing() => return Ok(None),
            (_, Some(entry), _) => format!("Revert entry {entry}, a change to the skill {target}"),
            (_, _, Some(earlier)) => format!("Rename the skill {earlier} to {target}"),
            (JournalAction::Create, ..) => format!("Create the skill {target}"),
            (JournalAction::Delete, ..) => format!("Delete the skill {target}"),
            _ => format!("Change the skill {target}"),
        };
        Ok(Some(Preview {
            title,
            format: PreviewFormat::Diff,
            text: self.left_behind(call, planned) + &self.journal.diff(&planned.change, &planned.blobs)?,
        }))
    }

    /// What uses a name that the change takes away. It is empty if nothing does.
    fn left_behind(&self, call: &ManagementCall, planned: &Planned<'_>) -> String {
        let id = planned.earlier_id();
        if id == planned.target && planned.change.exists(JournalSide::After) {
            return String::new();
        }
        match self.planner_of(call).subject(JournalKind::Skill, id).dependents_in_words() {
            none if none.is_empty() => none,
            all => format!(
                "These use the skill {id}, and are not updated. Only the user can do that, in the page or with \
                 `skillwire skills relink {id} OTHER`.\n{all}"
            ),
        }
    }

    fn carry_out(&self, call: &ManagementCall, approved: Option<Preview>) -> Result<String> {
        let mut left_behind = String::new();
        let entry = self.commit(Author { source: call.source, run: call.run.clone() }, || {
            let planned = self.plan(call)?;
            if approved.is_some() && self.show(call, &planned)? != approved {
                return Err(AuthoringError::Changed(planned.change.to));
            }
            left_behind = self.left_behind(call, &planned);
            Ok(planned)
        })?;
        Ok(entry.map_or_else(
            || "The skill is like that already.".into(),
            |entry| {
                format!(
                    "Done. It holds from the next message on, and skill_revert undoes it.\n{}{left_behind}",
                    line(&entry)
                )
            },
        ))
    }

    async fn list(self: &Arc<Self>, call: &ManagementCall, name: Option<String>) -> Result<String> {
        let entries = self.history(filter(name.as_deref()), Some(call.agent.clone())).await?;
        let lines: String = entries.iter().map(line).collect();
        Ok(if lines.is_empty() { "No changes are recorded.".into() } else { lines })
    }

    fn latest(&self, planner: &SkillEditPlanner<'_>, name: Option<&str>) -> Result<u64> {
        let name = name.ok_or_else(|| refused("give the entry to revert, or the skill's name"))?;
        let counts = |entry: &JournalEntry| {
            !matches!(entry.action, JournalAction::Enable | JournalAction::Disable)
                && planner.owns(Path::new(&entry.path))
        };
        let latest = self.journal.latest_to_undo(filter(Some(name)), counts)?;
        latest.ok_or_else(|| refused("this skill has no change to undo"))
    }
}

fn filter(name: Option<&str>) -> JournalFilter {
    let kind = Some(JournalKind::Skill);
    let target = name.map(slug);
    JournalFilter { kind, target, limit: LISTED_ENTRIES, ..JournalFilter::default() }
}

fn line(entry: &JournalEntry) -> String {
    let JournalEntry { id, action, target, source, .. } = entry;
    let mut line = format!("{action:?} {target}, by {source:?}").to_lowercase();
    if let Some(later) = entry.reverted_by {
        let _ = write!(line, ", reverted by entry {later}");
    }
    format!("Entry {id}: {line}\n")
}

fn refused(cause: &str) -> AuthoringError {
    AuthoringError::Refused(cause.into())
}

fn sentence(error: AuthoringError) -> String {
    format!("Failed: {error}.")
}
