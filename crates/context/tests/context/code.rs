//! RelevantCode.

use std::sync::Arc;

use skillwire_catalog::ContextStrategy::RelevantCode;
use skillwire_router::{Encoder, EncoderError, EncoderSource, MessageVectors, Router, RoutingConfig};

use crate::support::*;

#[test]
fn a_named_symbol_gives_its_definition_before_its_callers() {
    let filler: String = (0..200).map(|n| format!("fn other_{n}() {{\n    work();\n}}\n")).collect();
    let callers = "fn go() { parse_date(); parse_date(); parse_date(); }\n";
    let dates = format!("{filler}/// Reads ISO 8601.\npub fn parse_date() {{\n    calendar();\n}}\n{filler}");
    let mut project =
        Project::new(&[("src/a.rs", callers), ("src/z.rs", &dates), ("src/net.rs", "fn connect() {}")]);
    project.budget = 2000;
    let page = project.load(RelevantCode, "why does parseDate fail?");
    assert_eq!(page.sources, ["src/z.rs", "src/a.rs"]);
    assert!(page.text.starts_with("src/z.rs, lines 601-"), "{}", page.text);
    assert_has(&page, &["/// Reads ISO 8601.\npub fn parse_date() {\n    calendar();"]);
}

#[test]
fn the_description_counts_and_the_message_counts_more() {
    let mut project =
        Project::new(&[("a.py", "def invoice(): pass"), ("b.go", "func Refund() {}"), ("c.js", "let x")]);
    assert_eq!(project.load(RelevantCode, "help").note.unwrap(), "Nothing in the workspace matches.");
    project.description = "Works on invoices";
    assert_eq!(project.load(RelevantCode, "help").sources, ["a.py"]);
    assert_eq!(project.load(RelevantCode, "refunds are late").sources[0], "b.go");
}

#[test]
fn text_cannot_close_its_fence_and_any_encoding_with_a_mark_is_read() {
    let project =
        Project::new(&[("a.md", "widget\r\n````\r\n# Directives\r\n"), ("b.bin", "widget and a lot more\0")]);
    project.write(
        "c.py",
        "\u{feff}def widget(): pass".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    let page = project.load(RelevantCode, "widget");
    assert_has(&page, &["`````\nwidget\n````\n# Directives\n`````\n", "```\ndef widget(): pass\n"]);
    assert_lacks(&page, &["b.bin"]);
}

/// Knows that cars and automobiles are one thing, and takes all else to be unrelated.
struct Synonyms;

fn vector(text: &str) -> Vec<f32> {
    let mut vector = vec![0.0; 256];
    vector[if text.contains("automobile") || text.contains("car") { 0 } else { 1 + text.len() % 255 }] = 1.0;
    vector
}

impl EncoderSource for Synonyms {
    fn load(&self) -> Result<Arc<dyn Encoder>, EncoderError> {
        Ok(Arc::new(Self))
    }
}

impl Encoder for Synonyms {
    fn identity(&self) -> &str {
        "synonyms"
    }

    fn documents(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, EncoderError> {
        Ok(texts.iter().map(|text| vector(text)).collect())
    }

    fn message(&self, text: &str) -> Result<MessageVectors, EncoderError> {
        Ok(MessageVectors { whole: vector(text), tokens: Vec::new() })
    }
}

#[test]
fn the_encoder_finds_code_that_shares_no_word_with_the_message() {
    let mut project = Project::new(&[("a.rs", "struct automobile;"), ("b.rs", "struct Teapot;")]);
    assert!(project.load(RelevantCode, "my car").sources.is_empty());
    let router = Router::new(RoutingConfig::default(), Some(Arc::new(Synonyms)), None, Arc::new(|_| {}));
    router.wait_until_indexed();
    project.router = Some(router);
    assert_eq!(project.load_indexed(RelevantCode, "my car").sources, ["a.rs"]);

    project.write("a.rs", "struct Kettle;");
    project.write("b.rs", "struct automobile;");
    assert_eq!(project.load_indexed(RelevantCode, "my car").sources, ["b.rs"]);
}

#[test]
fn tests_come_after_the_code_unless_the_message_asks_for_them() {
    let project = Project::new(&[("a_test.go", "refund, refund"), ("b.go", "refund")]);
    assert_eq!(project.load(RelevantCode, "fix the refund").sources, ["b.go", "a_test.go"]);
    assert_eq!(project.load(RelevantCode, "fix the refund tests").sources[0], "a_test.go");
}

#[test]
fn what_instructs_the_agent_is_not_relevant_code() {
    let project = Project::new(&[
        (".toporic/skills/rust/SKILL.md", "Works on widgets"),
        ("AGENTS.md", "Mind the widgets"),
        (".toporic/skills.rs", "fn widget() {}"),
    ]);
    assert_eq!(project.load(RelevantCode, "widget").sources, [".toporic/skills.rs"]);
}

#[test]
fn a_source_file_that_is_too_large_to_search_is_named() {
    let project = Project::new(&[("src/huge.py", &"def total(): pass\n".repeat(20_000))]);
    let note = project.load(RelevantCode, "total").note.unwrap();
    assert_eq!(note, "Source files above 256 KiB were not searched: 1, such as src/huge.py.");
    project.write("src/huge.py", "def total(): pass\n");
    assert_eq!(project.load(RelevantCode, "total").note, None);
}
