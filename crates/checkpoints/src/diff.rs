//! How one file differs from what it was before a run.

use std::time::Duration;

use similar::TextDiff;
use skillwire_common::keys::Redactor;
use skillwire_common::threads::blocking;
use skillwire_documents::MAX_BYTES;
use skillwire_files::readable_size;
use skillwire_protocol::FileDiff;

use crate::listing::lack;
use crate::state::State;
use crate::{CheckpointError, Checkpoints, Disk};

const LARGEST_TEXT: u64 = 8 << 20;
const LONGEST_DIFF: usize = 512 << 10;
/// After this the diff is still right, but may be longer than it need be.
const PATIENCE: Duration = Duration::from_secs(1);

/// One side as text, which for a document is what a model reads of it, or why it cannot be compared.
type Text = Result<String, String>;

impl Checkpoints {
    pub async fn diff(
        &self,
        run: &str,
        disk: &Disk,
        name: &str,
        redactor: &Redactor,
    ) -> Result<FileDiff, CheckpointError> {
        let entry = self.listing(run, disk).await?.entries.remove(&disk.path(name));
        let entry = entry.ok_or_else(|| CheckpointError::NoSuchChange(name.to_owned()))?;
        let (before, after) = match (self.text(&entry.before).await?, self.text(&entry.after).await?) {
            (Ok(before), Ok(after)) => (before, after),
            (Err(cause), _) | (_, Err(cause)) => return Ok(FileDiff { diff: None, note: Some(cause) }),
        };
        let mut notes = Vec::new();
        if let (Some(old), Some(new)) = (entry.before.traits(), entry.after.traits())
            && entry.before.is_folder() == entry.after.is_folder()
            && old.mode != new.mode
        {
            notes.push(format!("Its mode changed from {:o} to {:o}.", old.mode, new.mode));
        }
        if entry.before.is_folder() || entry.after.is_folder() {
            notes.push(format!("It {} a folder.", if entry.after.is_folder() { "is" } else { "was" }));
        }
        let redactor = redactor.clone();
        Ok(blocking(move || {
            let [before, after] = [before, after].map(|text| redactor.text(text));
            let lines = TextDiff::configure().timeout(PATIENCE).diff_lines(&before, &after);
            let label = |side: &State| if side.is_absent() { "/dev/null" } else { entry.name.as_str() };
            let mut diff = lines.unified_diff().header(label(&entry.before), label(&entry.after)).to_string();
            if diff.len() > LONGEST_DIFF {
                let start = &diff[..diff.floor_char_boundary(LONGEST_DIFF)];
                let whole_lines = start.rfind('\n').filter(|end| *end > LONGEST_DIFF / 2);
                diff.truncate(whole_lines.map_or(start.len(), |end| end + 1));
                notes
                    .push("Only the start of the diff is shown. Download both versions for the rest.".into());
            }
            if diff.is_empty() && notes.is_empty() {
                notes.push("No text that can be shown has changed.".into());
            }
            FileDiff { diff: Some(diff), note: (!notes.is_empty()).then(|| notes.join(" ")) }
        })
        .await)
    }

    async fn text(&self, state: &State) -> Result<Text, CheckpointError> {
        if let State::Link { target } = state {
            return Ok(Ok(format!("A link to {target}\n")));
        }
        let Some(copy) = state.copy() else {
            return Ok(lack(state).map_or(Ok(String::new()), |cause| Err(cause.into())));
        };
        let too_large =
            |most| format!("It has more than {}, which is too much to compare.", readable_size(most));
        if copy.size > MAX_BYTES {
            return Ok(Err(too_large(MAX_BYTES)));
        }
        let path = self.files.path(&self.files.get(&copy.id).await?).await?;
        let (name, bytes) = (copy.name.clone(), tokio::fs::read(path).await?);
        Ok(match blocking(move || skillwire_documents::text(&name, &bytes)).await {
            Ok(text) if text.len() as u64 > LARGEST_TEXT => Err(too_large(LARGEST_TEXT)),
            text => text.map_err(|cause| cause.to_string()),
        })
    }
}
