//! Which tool calls later runs can recall: files that were written, and tests that were run.

use serde_json::Value;
use skillwire_protocol::Memory;
use skillwire_store::RunRow;
use skillwire_tools::Artifact;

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

/// What is worth remembering of a call that has run. Its arguments and output have their keys hidden.
pub fn artifact(row: &RunRow, rule: Artifact, arguments: &str, output: &str, ok: bool) -> Option<Memory> {
    let arguments: Value = serde_json::from_str(arguments).ok()?;
    let title = arguments[rule.title].as_str()?;
    let text = match rule.text {
        Some(name) if ok => start(arguments[name].as_str()?, TEXT_BYTES),
        // Runners print their verdict last.
        None if runs_tests(title) => end(output, TEXT_BYTES),
        _ => return None,
    };
    Some(Memory {
        id: skillwire_store::new_id(),
        kind: rule.kind,
        title: start(title, TITLE_BYTES),
        text,
        run: row.run.id.clone(),
        conversation: row.run.conversation.clone(),
        person: row.person.clone(),
        created_at: skillwire_store::now(),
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
