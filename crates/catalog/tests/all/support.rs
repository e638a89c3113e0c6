use std::path::Path;

use proptest::test_runner::{Config, RngSeed};
use skillwire_catalog::{Parsed, Pipeline, Skill, parse_pipeline, parse_skill};
use skillwire_protocol::{Diagnostic, Severity};

pub const MARKDOWN: &str = "/skills/folder/SKILL.md";
pub const YAML: &str = "/skills/stem.yaml";

pub fn parse(path: &str, text: &str) -> Parsed<Skill> {
    parse_skill(Path::new(path), text.as_bytes())
}

#[track_caller]
pub fn value<T>(parsed: Parsed<T>) -> T {
    parsed.value.unwrap_or_else(|| panic!("did not load: {:#?}", parsed.diagnostics))
}

/// The first error, which must withhold the value and say what to do.
#[track_caller]
pub fn error<T: std::fmt::Debug>(parsed: Parsed<T>) -> Diagnostic {
    assert!(parsed.value.is_none(), "loaded: {parsed:#?}");
    let error = parsed.diagnostics.into_iter().next().expect("a diagnostic");
    assert!(error.severity == Severity::Error && error.fix.is_some(), "{error:#?}");
    error
}

pub fn with_keys(keys: &str) -> Parsed<Skill> {
    parse(MARKDOWN, &format!("---\n{keys}\n---\n\nDo it.\n"))
}

pub fn codes(diagnostics: &[Diagnostic]) -> Vec<&str> {
    diagnostics.iter().map(|diagnostic| diagnostic.code.as_str()).collect()
}

/// A pipeline whose stages are given one a line, from line 2.
pub fn stages(id: &str, stages: &[&str]) -> Parsed<Pipeline> {
    let lines: String = stages.iter().map(|stage| format!("  - {{ {stage} }}\n")).collect();
    parse_pipeline(Path::new(&format!("/pipelines/{id}.yaml")), format!("stages:\n{lines}").as_bytes())
}

/// `PROPTEST_CASES` asks for a longer run.
pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
