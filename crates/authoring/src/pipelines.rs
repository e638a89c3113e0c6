//! Checking, saving, renaming and deleting pipelines. The file is the only source of truth.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use skillwire_catalog::{
    Origin, build_pipeline, holds_stages, parse_pipeline, render_pipeline, render_stages, slug,
};
use skillwire_common::HomeLayout;
use skillwire_protocol::{
    JournalAction, JournalKind, JournalSource, PipelineFile, PipelineInfo, PipelineRename, PipelineReport,
    PipelineSave, Stage,
};
use skillwire_state::describe;

use crate::journal::{Planned, Tree};
use crate::{Authoring, AuthoringError, check_version, decode, encoding, read};

fn has_stages(text: &str) -> bool {
    holds_stages(text, &PipelineFile::default())
}

impl Authoring {
    pub fn pipeline(&self, id: &str) -> Result<PipelineInfo, AuthoringError> {
        let found = self.state.snapshot().pipelines.get(id).cloned();
        found.ok_or_else(|| AuthoringError::NotFound { kind: "pipeline", id: id.into() })
    }

    /// All the checks, on a draft that is not saved.
    pub async fn check_pipeline(&self, file: PipelineFile) -> Result<PipelineReport, AuthoringError> {
        let (snapshot, path) =
            (self.state.snapshot(), self.new_pipeline_path(&slug(file.name.as_deref().unwrap_or("draft"))));
        let check = move || {
            let parsed = build_pipeline(&path, file);
            let report = |pipeline| {
                describe::pipeline_report(&pipeline, snapshot.catalog(), &snapshot.tools, snapshot.settings())
            };
            let mut report = parsed.value.map(report).unwrap_or_default();
            report.diagnostics.splice(0..0, parsed.diagnostics);
            report
        };
        Ok(tokio::task::spawn_blocking(check).await?)
    }

    /// Writes only what differs, so that the file keeps its comments.
    pub async fn save_pipeline(
        self: &Arc<Self>,
        id: &str,
        save: PipelineSave,
    ) -> Result<PipelineInfo, AuthoringError> {
        let id = id.to_owned();
        self.in_turn(move |this| {
            this.commit(JournalSource::Api.into(), || this.plan_pipeline(&id, &save))?;
            this.pipeline(&id)
        })
        .await
    }

    fn plan_pipeline(&self, id: &str, save: &PipelineSave) -> Result<Planned<'static>, AuthoringError> {
        let path = match self.pipeline(id) {
            Ok(existing) => existing.path.into(),
            Err(_) if slug(id) == id => self.new_pipeline_path(id),
            Err(_) => {
                return Err(AuthoringError::Refused(format!(
                    "{id:?} cannot name a file. Try {:?}",
                    slug(id)
                )));
            }
        };
        let current = read(&path)?;
        if current.is_some() && save.base.is_none() {
            return Err(AuthoringError::Exists(path));
        }
        check_version(&path, current.as_deref(), save.base.as_deref())?;
        let text = self.text_for(id, current.as_deref(), save)?;
        let bytes = encoding::like(&current.unwrap_or_default(), &text);
        let parsed = parse_pipeline(&path, &bytes);
        parsed.value.ok_or(AuthoringError::Invalid(parsed.diagnostics))?;
        Planned::write(JournalKind::Pipeline, id, &path, bytes)
    }

    /// The new text, made from the nearest one that has the comments: the file's, its last valid version's if
    /// the file is broken, and else that of the version which most stages come from. A restart forgets the
    /// last valid version.
    fn text_for(
        &self,
        id: &str,
        current: Option<&[u8]>,
        save: &PipelineSave,
    ) -> Result<String, AuthoringError> {
        let snapshot = self.state.snapshot();
        let on_disk = current.and_then(|bytes| decode(bytes).ok());
        let broken =
            snapshot.catalog().pipelines.get(id).filter(|entry| entry.disk_hash != entry.pipeline.hash);
        let mut existing = match broken.map(|entry| &entry.pipeline) {
            Some(valid) => {
                on_disk.filter(|text| holds_stages(text, &valid.file)).or(Some(valid.source.to_string()))
            }
            None => on_disk,
        };
        let Some(origins) = &save.origins else {
            return Ok(render_pipeline(existing.as_deref(), &save.file)?);
        };

        let origin_of = |stage: &Stage| origins.get(&stage.id);
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        for origin in save.file.stages.iter().filter_map(origin_of) {
            *counts.entry(&origin.hash).or_default() += 1;
        }
        let mut base = save.base.as_deref();
        let last_valid = broken.map(|entry| entry.pipeline.hash.as_str());
        let mut versions = BTreeMap::new();
        for &hash in counts.keys().filter(|hash| Some(**hash) != base) {
            versions.extend(self.pipeline_version(hash)?.map(|text| (hash, text)));
        }
        if let Some(hash) = versions.keys().copied().max_by_key(|hash| counts[hash])
            && !existing.as_deref().is_some_and(has_stages)
        {
            (base, existing) = (Some(hash), versions.remove(hash));
        }
        let origins = save.file.stages.iter().map(origin_of).map(|origin| {
            let (hash, id) = origin.map(|origin| (origin.hash.as_str(), origin.id.as_str()))?;
            let is_current = [base, last_valid].contains(&Some(hash));
            let version = if is_current { None } else { Some(versions.get(hash)?.as_str()) };
            Some(Origin { version, id })
        });
        Ok(render_stages(&existing.unwrap_or_default(), &save.file, &origins.collect::<Vec<_>>())?)
    }

    /// The text of a version that is loaded or in the history. For a broken file, that of its last valid one.
    fn pipeline_version(&self, hash: &str) -> Result<Option<String>, AuthoringError> {
        let snapshot = self.state.snapshot();
        let mut loaded = snapshot.catalog().pipelines.values();
        if let Some(entry) = loaded.find(|entry| entry.disk_hash == hash || entry.pipeline.hash == hash) {
            return Ok(Some(entry.pipeline.source.to_string()));
        }
        let stored = tokio::runtime::Handle::current().block_on(self.store.blob(hash))?;
        let text = stored.and_then(|bytes| decode(&bytes).ok());
        Ok(text.filter(|text| has_stages(text)))
    }

    /// Changes the pipeline's `name`, and with it its id and the name of its file.
    pub async fn rename_pipeline(
        self: &Arc<Self>,
        id: &str,
        rename: PipelineRename,
    ) -> Result<PipelineInfo, AuthoringError> {
        let id = id.to_owned();
        self.in_turn(move |this| {
            this.commit(JournalSource::Api.into(), || {
                let planned = this.plan_rename(&id, rename.name.trim())?;
                this.planner().subject(JournalKind::Pipeline, &id).take_along(planned, rename.relink)
            })?;
            this.pipeline(&slug(&rename.name))
        })
        .await
    }

    fn plan_rename(&self, id: &str, name: &str) -> Result<Planned<'static>, AuthoringError> {
        let (path, new_id) = (PathBuf::from(self.pipeline(id)?.path), slug(name));
        if new_id.is_empty() {
            return Err(skillwire_catalog::EditError::Empty("name").into());
        }
        let current = read(&path)?.ok_or_else(|| AuthoringError::not_found("pipeline", id))?;
        let parsed = parse_pipeline(&path, &current);
        let pipeline = parsed.value.ok_or(AuthoringError::Invalid(parsed.diagnostics))?;
        let file = PipelineFile { name: Some(name.to_owned()), ..pipeline.file };
        let bytes = encoding::like(&current, &render_pipeline(Some(&pipeline.source), &file)?);
        if new_id == id {
            return Planned::write(JournalKind::Pipeline, id, &path, bytes);
        }
        let new_path =
            path.with_file_name(format!("{new_id}.{}", path.extension().unwrap_or_default().display()));
        if let Ok(other) = self.pipeline(&new_id) {
            return Err(AuthoringError::Exists(other.path.into()));
        }
        if new_path.symlink_metadata().is_ok() {
            return Err(AuthoringError::Exists(new_path));
        }
        let mut planned = Planned::write(JournalKind::Pipeline, &new_id, &new_path, bytes)?;
        planned.replace(&path, Tree::default())?;
        planned.change.from = path;
        Ok(Planned { action: JournalAction::Rename, renamed_from: Some(id.to_owned()), ..planned })
    }

    /// What uses the pipeline is pointed to the `successor`, if there is one.
    pub async fn delete_pipeline(
        self: &Arc<Self>,
        id: &str,
        successor: Option<String>,
    ) -> Result<(), AuthoringError> {
        let id = id.to_owned();
        let plan = move |this: &Self| {
            let path = PathBuf::from(this.pipeline(&id)?.path);
            let mut planned = Planned::new(JournalKind::Pipeline, JournalAction::Delete, &id, &path);
            planned.replace(&path, Tree::default())?;
            this.planner().subject(JournalKind::Pipeline, &id).hand_over(planned, successor.as_deref())
        };
        self.change(plan).await.map(drop)
    }

    fn new_pipeline_path(&self, id: &str) -> PathBuf {
        self.journal.home.join(HomeLayout::PIPELINES).join(format!("{id}.yaml"))
    }
}
