//! Checking, saving and deleting pipelines. The file is the only source of truth.

use std::path::PathBuf;

use skillwire_catalog::{build_pipeline, parse_pipeline, render_pipeline, slug};
use skillwire_engine::describe;
use skillwire_protocol::{PipelineFile, PipelineInfo, PipelineReport, PipelineSave};

use crate::{Authoring, AuthoringError, check_version, decode, read};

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
    pub async fn save_pipeline(&self, id: &str, save: PipelineSave) -> Result<PipelineInfo, AuthoringError> {
        let _alone = self.writing.lock().await;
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
        let current = read(&path).await?;
        if current.is_some() && save.base.is_none() {
            return Err(AuthoringError::Exists(path));
        }
        check_version(&path, current.as_deref(), save.base.as_deref())?;
        let target = path.clone();
        let render = move || {
            let text = render_pipeline(current.as_deref().map(decode).transpose()?.as_deref(), &save.file)?;
            let parsed = parse_pipeline(&target, text.as_bytes());
            parsed.value.map(|_| text).ok_or(AuthoringError::Invalid(parsed.diagnostics))
        };
        self.write(path, tokio::task::spawn_blocking(render).await??).await?;
        self.pipeline(id)
    }

    pub async fn delete_pipeline(&self, id: &str) -> Result<(), AuthoringError> {
        let _alone = self.writing.lock().await;
        let path = PathBuf::from(self.pipeline(id)?.path);
        self.apply(move || match std::fs::remove_file(&path) {
            Ok(()) => Ok(path),
            Err(cause) => Err(AuthoringError::File { path, cause }),
        })
        .await
    }

    fn new_pipeline_path(&self, id: &str) -> PathBuf {
        self.home.join("pipelines").join(format!("{id}.yaml"))
    }
}
