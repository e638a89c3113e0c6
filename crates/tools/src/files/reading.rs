//! The job of every file tool that only reads.

use std::path::Path;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use skillwire_protocol::Preview;
use url::Url;

use super::target::Target;
use super::{Jail, NamedPaths, Opened, Rules};
use crate::call::{Caution, Job, Rejection, ToolOutput, blocking};
use crate::grant::{Access, Bounds};

/// It reads the disk off the async runtime.
pub struct Reading {
    work: Box<dyn FnOnce() -> ToolOutput + Send + Sync>,
    /// What a person must allow first, and where that is noted.
    question: Option<(Preview, NamedPaths)>,
}

/// Why a file can be read.
#[derive(Clone, Copy, PartialEq)]
pub enum Permit {
    Rules,
    /// It lies outside, and a person allows it for this call.
    Now,
    Earlier,
}

impl Reading {
    pub fn new<T: Into<ToolOutput>>(work: impl FnOnce() -> T + Send + Sync + 'static) -> Self {
        Self { work: Box::new(|| work().into()), question: None }
    }

    /// Refuses a path that the rules do not allow, before anything runs.
    pub fn of<T: Into<ToolOutput>>(
        jail: &Jail,
        bounds: &Bounds,
        path: &str,
        read: impl FnOnce(&Rules, &Target) -> T + Send + Sync + 'static,
    ) -> Result<Self, Rejection> {
        Self::within(jail, bounds, None, path, |rules, target, _| read(rules, target))
    }

    /// As [`Self::of`], but a path outside that the user has named waits for a person.
    pub fn of_one_file<T: Into<ToolOutput>>(
        jail: &Jail,
        bounds: &Bounds,
        path: &str,
        read: impl FnOnce(&Rules, &Target, Permit) -> T + Send + Sync + 'static,
    ) -> Result<Self, Rejection> {
        let from_url = Url::parse(path).ok().filter(|_| path.starts_with("file://"));
        let from_url = from_url.and_then(|url| url.to_file_path().ok());
        let path = from_url.as_deref().and_then(Path::to_str).unwrap_or(path);
        Self::within(jail, bounds, bounds.named.as_ref().filter(|_| !bounds.verbatim), path, read)
    }

    fn within<T: Into<ToolOutput>>(
        jail: &Jail,
        bounds: &Bounds,
        named: Option<&NamedPaths>,
        path: &str,
        read: impl FnOnce(&Rules, &Target, Permit) -> T + Send + Sync + 'static,
    ) -> Result<Self, Rejection> {
        let mut rules = jail.rules(Access::Write);
        bounds.readable().for_each(|folder| rules.open(folder, Access::Read, Opened::ForWork));
        let own = bounds.skill_paths().file(path, &jail.places.workspace);
        let located = own.unwrap_or_else(|| jail.places.locate(Path::new(path)));
        let refusal = match Target::followed(&rules, &located, Access::Read) {
            Ok(target) => return Ok(Self::new(move || read(&rules, &target, Permit::Rules))),
            Err(refusal) => refusal,
        };
        let outside = named.and_then(|named| named.open(jail, &rules, path));
        let (target, question) = outside.unwrap_or(Err(refusal)).map_err(Rejection::Refused)?;
        let permit = if question.is_some() { Permit::Now } else { Permit::Earlier };
        Ok(Self {
            question: question.zip(named.cloned()),
            ..Self::new(move || read(&rules, &target, permit))
        })
    }
}

impl Job for Reading {
    fn run(self: Box<Self>) -> BoxFuture<'static, ToolOutput> {
        let Self { work, question } = *self;
        if let Some((preview, named)) = question {
            named.approved(&preview);
        }
        blocking(|| Ok(work())).map(|output| output.unwrap_or_else(ToolOutput::failure)).boxed()
    }

    fn preview(&self) -> BoxFuture<'_, Option<Preview>> {
        std::future::ready(self.question.as_ref().map(|(preview, _)| preview.clone())).boxed()
    }

    fn caution(&self) -> Caution<'_> {
        if self.question.is_some() { Caution::Always } else { Caution::None }
    }
}
