//! Checking, saving and deleting pipelines. The file is the only source of truth.

use std::path::PathBuf;
use std::sync::Arc;

use skillwire_catalog::{build_pipeline, parse_pipeline, render_pipeline, slug};
use skillwire_engine::describe;
use skillwire_protocol::{
    JournalAction, JournalKind, JournalSource, PipelineFile, PipelineInfo, PipelineReport, PipelineSave,
};

use crate::journal::{Planned, Tree};
use crate::{Authoring, AuthoringError, check_version, decode, encoding, read};

impl Authoring {
    pub fn pipeline(&self, id: &str) -> Result<PipelineInfo, AuthoringError> {
        let found = self.engine.world().pipelines.get(id).cloned();
        found.ok_or_else(|| AuthoringError::NotFound { kind: "pipeline", id: id.into() })
    }

    /// All the checks, on a draft that is not saved.
    pub async fn check_pipeline(&self, file: PipelineFile) -> Result<PipelineReport, AuthoringError> {
        let (world, path) =
            (self.engine.world(), self.new_pipeline_path(&slug(file.name.as_deref().unwrap_or("draft"))));
        let check = move || {
            let parsed = build_pipeline(&path, file);
            let report = |pipeline| {
                describe::pipeline_report(&pipeline, world.catalog(), &world.tools, world.settings())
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
        let text = render_pipeline(current.as_deref().map(decode).transpose()?.as_deref(), &save.file)?;
        let bytes = encoding::like(&current.unwrap_or_default(), &text);
        let parsed = parse_pipeline(&path, &bytes);
        parsed.value.ok_or(AuthoringError::Invalid(parsed.diagnostics))?;
        Planned::write(JournalKind::Pipeline, id, &path, bytes)
    }

    pub async fn delete_pipeline(self: &Arc<Self>, id: &str) -> Result<(), AuthoringError> {
        let id = id.to_owned();
        let plan = move |this: &Self| {
            let path = PathBuf::from(this.pipeline(&id)?.path);
            let mut planned = Planned::new(JournalKind::Pipeline, JournalAction::Delete, &id, &path);
            planned.replace(&path, Tree::default())?;
            Ok(planned)
        };
        self.change(plan).await.map(drop)
    }

    fn new_pipeline_path(&self, id: &str) -> PathBuf {
        self.journal.home.join("pipelines").join(format!("{id}.yaml"))
    }
}
