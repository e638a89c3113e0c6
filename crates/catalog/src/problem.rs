//! The result of parsing: a value, and the diagnostics of its file.

use std::path::Path;

use skillwire_protocol::{Diagnostic, Severity};

use crate::document::Mark;

/// The most diagnostics for one file. A generated file could otherwise have a million.
const MAX_DIAGNOSTICS: usize = 100;

/// With no value and no error, the file is of another kind, such as a README.
#[derive(Debug, Clone, PartialEq)]
pub struct Parsed<T> {
    pub value: Option<T>,
    pub diagnostics: Vec<Diagnostic>,
}

impl<T> Parsed<T> {
    /// Runs a parser that may note problems and go on, or stop at one. Any error withholds the value.
    pub(crate) fn by(
        path: &Path,
        parse: impl FnOnce(&mut Vec<Problem>) -> Result<Option<T>, Problem>,
    ) -> Self {
        let mut problems = Vec::new();
        let value = parse(&mut problems).unwrap_or_else(|problem| {
            problems.push(problem);
            None
        });
        problems.sort_by_key(|problem| (!problem.is_error(), problem.line));
        problems.truncate(MAX_DIAGNOSTICS);
        Self {
            value: value.filter(|_| !problems.iter().any(Problem::is_error)),
            diagnostics: problems.into_iter().map(|problem| problem.in_file(path)).collect(),
        }
    }
}

/// A diagnostic about a whole file. Set its line and fix with struct update syntax.
pub fn diagnostic(severity: Severity, code: &str, path: &Path, message: impl Into<String>) -> Diagnostic {
    Diagnostic {
        code: code.to_owned(),
        severity,
        path: path.display().to_string(),
        line: None,
        column: None,
        message: message.into(),
        fix: None,
        stage: None,
    }
}

/// A diagnostic that does not know its file yet.
#[derive(Debug, Clone)]
pub(crate) struct Problem {
    pub severity: Severity,
    pub code: &'static str,
    pub message: String,
    pub line: Option<u32>,
    column: Option<u32>,
    fix: Option<Box<str>>,
    stage: Option<Box<str>>,
}

impl Problem {
    pub fn new(severity: Severity, code: &'static str, message: impl Into<String>) -> Self {
        Self { severity, code, message: message.into(), line: None, column: None, fix: None, stage: None }
    }

    pub fn error(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message)
    }

    pub fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message)
    }

    pub fn at(self, mark: Mark) -> Self {
        Self { line: Some(mark.line), column: Some(mark.column + 1), ..self }
    }

    pub fn line(self, line: u32) -> Self {
        Self { line: Some(line), column: None, ..self }
    }

    pub fn fix(self, fix: impl Into<Box<str>>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    pub fn stage(self, id: &str, line: Option<u32>) -> Self {
        Self { stage: Some(id.into()), line, ..self }
    }

    pub fn into_warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn in_file(self, path: &Path) -> Diagnostic {
        Diagnostic {
            line: self.line,
            column: self.column,
            fix: self.fix.map(String::from),
            stage: self.stage.map(String::from),
            ..diagnostic(self.severity, self.code, path, self.message)
        }
    }
}

/// "Did you mean ...?" with the known name that is closest to a misspelt one.
pub(crate) fn suggestion<'a>(written: &str, names: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let written = written.to_lowercase();
    let tolerance = (written.len() / 3).clamp(1, 3);
    names
        .into_iter()
        .filter(|name| name.len().abs_diff(written.len()) <= tolerance)
        .map(|name| (strsim::osa_distance(&written, &name.to_lowercase()), name))
        .filter(|(distance, _)| *distance <= tolerance)
        .min()
        .map(|(_, name)| format!("Did you mean `{name}`?"))
}
