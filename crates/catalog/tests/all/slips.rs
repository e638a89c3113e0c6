//! Slips of the hand. Each gives the skill that was meant, or an error on the line to change.

use std::path::Path;

use proptest::prelude::*;
use skillwire_catalog::{Parsed, parse_command, parse_pipeline, parse_text};
use skillwire_protocol::Diagnostic;

use crate::support::*;

const SKILL: &str = "name: standup\ndescription: Runs the standup\n\ntrigger:\n  pattern: /standup *\n  auto: false\n\
    model:\n  provider: local\n  name: qwen3\npersonality: |\n  You run the standup.\n  Tone: short and friendly\n\
    # what it may use\ntools: [read_file]\ndisallowed-tools:\n  - Bash\n  - Write\nrules:\n  - Be brief\nmax_tokens: 90\n";

const PIPELINE: &str = "name: Report\nstages:\n  - id: read\n    skill: planner\n\n    input: |\n      Plan it.\n\
    \x20 - id: save\n    tool: write_file\n    args:\n      path: report.md\n      content: |\n        The plan\n\
    \x20       Next steps: ask the team\n";

fn pipeline(text: &str) -> Parsed<skillwire_catalog::Pipeline> {
    parse_pipeline(Path::new("/pipelines/report.yaml"), text.as_bytes())
}

#[track_caller]
fn assert_at(error: Diagnostic, line: usize, part: &str) {
    assert!(
        error.line == Some(line as u32) && error.message.contains(part),
        "line {line}, {part:?}: {error:#?}"
    );
}

fn with_line(text: &str, number: usize, change: impl Fn(&str) -> String) -> String {
    text.lines()
        .zip(1..)
        .map(|(line, at)| if at == number { change(line) } else { line.into() } + "\n")
        .collect()
}

#[test]
fn a_missing_colon_is_reported_on_its_own_line() {
    let without = |text: &str, line| with_line(text, line, |line| line.replacen(':', "", 1));
    assert_eq!(parse(YAML, SKILL).diagnostics, []);
    for line in [1, 2, 4, 5, 6, 7, 8, 9, 10, 14, 15, 18, 20] {
        assert_at(error(parse(YAML, &without(SKILL, line))), line, "no colon follows");
    }
    assert_eq!(pipeline(PIPELINE).diagnostics, []);
    for line in [1, 2, 3, 4, 6, 8, 9, 10, 11, 12] {
        assert_at(error(pipeline(&without(PIPELINE, line))), line, "no colon follows");
    }
    // Frontmatter is repaired, which must not turn the key into part of the text above it.
    for key in
        ["allowed-tools Read, Grep, Glob, Edit, Write", "tools Read", "model local:qwen3", "model = \"x\""]
    {
        let text = format!("---\nname: a\ndescription: Sorts mail\n{key}\n---\nGo.");
        assert_eq!(error(parse(MARKDOWN, &text)).line, Some(4), "{key}");
        assert_eq!(error(parse_command(Path::new("a.md"), text.as_bytes())).line, Some(4), "{key}");
    }
    assert_at(error(with_keys("name: a\ndescription Sorts the mail of a whole week")), 3, "`description`");
    let wrapped = value(with_keys("description: Picks the best\nmodel for the task that is at hand"));
    assert_eq!(wrapped.description, "Picks the best model for the task that is at hand");
}

#[test]
fn toml_that_is_never_closed_is_reported_where_it_opens() {
    for keys in ["description = \"\"\"Sorts\nmail", "description = '''Sorts\nmail", "tags = [\"a\""] {
        assert_at(
            error(parse(MARKDOWN, &format!("+++\nname = 'a'\n{keys}\nb = 1\n+++\nGo."))),
            3,
            "not closed",
        );
    }
}

#[test]
fn text_that_lost_its_indent_is_refused_and_never_dropped() {
    for (text, line) in [
        ("Role: you run the standup\nTone: short\n", 3),
        ("You must always: be brief\n", 3),
        ("You run the standup.\nBe brief.\n", 3),
        ("# Role\n", 2),
        ("Rules:\n- Be brief\n", 2),
        ("  You run the standup.\nTone: short\n", 4),
        ("  You run the standup.\n\nBe brief.\n", 5),
        ("  You run the standup.\n- Be brief\n", 4),
        ("  You run the standup.\n# Tone\n  Be brief.\n", 4),
        ("    You run the standup.\n  Be brief.\n", 4),
    ] {
        assert_at(error(parse(YAML, &format!("name: a\npersonality: |\n{text}tools: []\n"))), line, "indent");
    }
    assert_at(error(parse(YAML, "name: a\npersonality:\nRole: you run it\n")), 3, "indent");
    assert_at(error(parse(YAML, "description: a\npersonality:\ntools: []\n")), 2, "no instructions");
    assert_at(error(with_keys("prompt: |\nRole: you run it")), 3, "indent");
    assert_at(error(pipeline(&PIPELINE.replace("  Next steps", "Next steps"))), 14, "indent");
    let columns = PIPELINE.replace("content:", "Notes:").replace("  Next steps", "Next steps");
    assert_eq!(pipeline(&columns).diagnostics, []);
    assert_at(error(pipeline(&PIPELINE.replace("  Plan it", "Plan it"))), 7, "indent");
    assert_eq!(
        codes(&with_keys("description: |\n  Sorts mail.\nUse when: it piles up").diagnostics),
        ["lost-indent"]
    );
    assert_eq!(parse(YAML, "personality: |\n  Go.\nAuthor: Someone Else\nicon: sun\n").diagnostics, []);
}

#[test]
fn a_part_or_a_limit_on_the_wrong_level_is_never_ignored() {
    for (keys, line) in [
        ("trigger:\npattern: /a *", 3),
        ("trigger:\n  pattern: /a *\nauto: false", 4),
        ("model:\nprovider: local\nname: qwen3", 3),
        ("description: |\n  Sorts mail.\n  allowed-tools: Read", 2),
    ] {
        assert_eq!(error(with_keys(keys)).line, Some(line), "{keys}");
    }
    assert_eq!(value(with_keys("disallowed-tools:\n  - Bash\n   - Write")).policy.denied, ["Bash", "Write"]);
    let toml = "[requires]\ntools = ['A']\nrules = ['Be brief']\nmodel = 'local:m'\n[metadata]\ndisallowed-tools = ['B']";
    let parsed = parse(MARKDOWN, &format!("+++\n{toml}\n+++\nGo."));
    assert_eq!(codes(&parsed.diagnostics), ["misplaced-key"; 3]);
    let skill = value(parsed);
    assert_eq!(
        [skill.rules, skill.policy.denied, Vec::from_iter(skill.model)],
        [["Be brief"], ["B"], ["local:m"]]
    );
}

#[test]
fn a_key_that_is_one_slip_off_is_read_as_meant() {
    let meant = value(parse(YAML, SKILL));
    for (right, wrong) in [
        ("rules", "rule"),
        ("rules", "ruels"),
        ("tools", "tool"),
        ("model", "modle"),
        ("personality", "personalty"),
        ("personality", "promt"),
        ("personality", "instruction"),
        ("description", "descripton"),
        ("trigger", "triger"),
        ("max_tokens", "max_token"),
    ] {
        let parsed = parse(YAML, &SKILL.replace(&format!("\n{right}:"), &format!("\n{wrong}:")));
        assert_eq!(codes(&parsed.diagnostics), ["misspelt-key"], "{wrong}");
        let (source, hash) = (meant.source.clone(), meant.hash.clone());
        assert_eq!(skillwire_catalog::Skill { source, hash, ..value(parsed) }, meant, "{wrong}");
    }
    assert_eq!(value(with_keys("rule: Be brief\ntool: Read")).rules, ["Be brief"]);
    assert_eq!(value(parse(MARKDOWN, "+++\nrule = ['Be brief']\n+++\nGo.")).rules, ["Be brief"]);
    assert_eq!(
        with_keys("role: a\nroles: b\nmode: c\nmodels: [d]\nchannels: [e]\ntool: {name: f}").diagnostics,
        []
    );
}

#[test]
fn yaml_under_a_markdown_name_keeps_its_limit() {
    let yaml = "name: a\n\npersonality: Go.\n\ntools: []\n";
    for text in
        [yaml, &format!("# Mine\n{yaml}"), &format!("```yaml\n{yaml}```\n"), "name: a\ntools: []\n\nGo.\n"]
    {
        let parsed = parse(MARKDOWN, text);
        assert_eq!(codes(&parsed.diagnostics), ["misplaced-frontmatter"], "{text}");
        let skill = value(parsed);
        assert_eq!((&*skill.instructions, skill.policy), ("Go.", value(parse(YAML, yaml)).policy), "{text}");
    }
}

#[test]
fn a_second_frontmatter_adds_what_the_first_lacks() {
    let skill =
        value(with_keys("description: Copied\n---\n---\nname: other\ndescription: First\nmodel: local:m"));
    assert_eq!(
        (&*skill.id, &*skill.description, skill.model.as_deref()),
        ("folder", "Copied", Some("local:m"))
    );
}

#[test]
fn markers_that_are_only_an_example_load() {
    let example = "Resolve each conflict:\n\n```\n<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> main\n```\n";
    let parsed = parse(MARKDOWN, example);
    assert!(parsed.value.is_some() && codes(&parsed.diagnostics) == ["merge-conflict"]);
    assert_eq!(
        parse(MARKDOWN, "Title\n=======\n<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n").diagnostics,
        []
    );
    assert_eq!(error(parse(MARKDOWN, "Go.\n>>>>>>> 5f3c (Left over)\n")).line, Some(2));
    assert_eq!(error(parse(YAML, "prompt: |\n  <<<<<<< HEAD\n  a\n  =======\n  >>>>>>> b\n")).line, Some(2));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_merge_conflict_on_any_line_of_any_file_is_refused_there(kind in 0..6_usize, place: prop::sample::Index, crlf: bool) {
        let markdown = "---\nname: a\n---\n# Steps\n\n```sh\nls\n```\nGo.\n";
        let clean = [SKILL, PIPELINE, "+++\nname = 'a'\n+++\nGo.\n"].get(kind).copied().unwrap_or(markdown);
        let line = place.index(clean.lines().count()) + 1;
        let text = with_line(clean, line, |line| format!("<<<<<<< HEAD\n{line}\n=======\n{line}\n>>>>>>> main"));
        let text = text.replace('\n', if crlf { "\r\n" } else { "\n" });
        let found = match kind {
            0 => error(parse(YAML, &text)),
            1 => error(pipeline(&text)),
            2 => error(parse("/skills/flat.md", &text)),
            3 => error(parse(MARKDOWN, &text)),
            4 => error(parse_command(Path::new("a.md"), text.as_bytes())),
            _ => error(parse_text(Path::new("AGENTS.md"), text.as_bytes())),
        };
        prop_assert_eq!((&*found.code, found.line), ("merge-conflict", Some(line as u32)));
    }
}
