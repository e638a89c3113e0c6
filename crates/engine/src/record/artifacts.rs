//! Which tool calls later runs can recall: files that were written, and tests that were run.

use serde_json::Value;
use skillwire_protocol::{Memory, MemoryKind, RunEvent, RunRecord};
use skillwire_store::RunRow;

use super::{Redactor, RunHistory};

const TEXT_BYTES: usize = 6000;
const TITLE_BYTES: usize = 1000;
const TEST_RUNNERS: [&str; 12] = [
    "test", "tests", "pytest", "unittest", "tox", "jest", "vitest", "mocha", "nextest", "ctest", "rspec",
    "phpunit",
];
/// Programs that are often given a test's name, and run none.
const BYSTANDERS: [&str; 20] = [
    "test", "[", "#", "cat", "cd", "chmod", "cp", "echo", "find", "git", "grep", "head", "ls", "mkdir", "mv",
    "rg", "rm", "sed", "tail", "touch",
];

/// What is worth remembering of this event, if it ends a call.
pub fn artifact(
    row: &RunRow,
    history: &RunHistory,
    record: &RunRecord,
    redactor: &Redactor,
) -> Option<Memory> {
    let RunEvent::ToolFinished { step, call, tool, output, ok, .. } = &record.event else { return None };
    let (kind, title_key, text_key) = match tool.as_str() {
        "write_file" if *ok => (MemoryKind::File, "path", Some("content")),
        "edit_file" if *ok => (MemoryKind::Edit, "path", Some("new_text")),
        "run_command" => (MemoryKind::Test, "command", None),
        "execute_code" => (MemoryKind::Test, "code", None),
        _ => return None,
    };
    let arguments: Value = history.step(step).iter().rev().find_map(|record| match &record.event {
        RunEvent::ToolCalled { call: id, arguments, effects: true, .. } if id == call => {
            serde_json::from_str(&redactor.text(arguments.clone())).ok()
        }
        _ => None,
    })?;
    let title = arguments[title_key].as_str()?;
    let text = match text_key {
        Some(key) => start(arguments[key].as_str()?, TEXT_BYTES),
        // Runners print their verdict last.
        None if runs_tests(title) => end(output, TEXT_BYTES),
        None => return None,
    };
    Some(Memory {
        id: skillwire_store::new_id(),
        kind,
        title: start(title, TITLE_BYTES),
        text,
        run: row.run.id.clone(),
        conversation: row.run.conversation.clone(),
        person: row.person.clone(),
        created_at: record.at,
    })
}

fn start(text: &str, bytes: usize) -> String {
    let end = text.floor_char_boundary(bytes);
    [&text[..end], if end < text.len() { "…" } else { "" }].concat()
}

fn end(text: &str, bytes: usize) -> String {
    let start = text.ceil_char_boundary(text.len().saturating_sub(bytes));
    [if start > 0 { "…" } else { "" }, &text[start..]].concat()
}

/// `cargo test`, `npm run test:unit`, `python -m pytest` and `./run_tests.sh` do, and `ls tests` does not.
fn runs_tests(script: &str) -> bool {
    script.split(['\n', ';', '&', '|']).any(|command| {
        let is_bystander =
            command.split_whitespace().next().is_some_and(|program| BYSTANDERS.contains(&program));
        !is_bystander
            && command
                .split(|letter: char| !letter.is_alphanumeric())
                .any(|word| TEST_RUNNERS.contains(&word))
    })
}

#[cfg(test)]
mod tests {
    use super::runs_tests;

    #[test]
    fn test_commands_are_told_from_those_that_only_name_tests() {
        for command in [
            "cargo test",
            "npm run test:unit",
            "cd a && python -m pytest -q",
            "./run_tests.sh",
            "node --test",
        ] {
            assert!(runs_tests(command), "{command}");
        }
        for command in
            ["ls tests", "test -f a && echo yes", "git add tests/a.py", "cargo build", "npm i a@latest"]
        {
            assert!(!runs_tests(command), "{command}");
        }
    }
}
