use std::path::Path;

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;
use skillwire_catalog::*;
use skillwire_protocol::Severity;

use crate::support::*;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "---\n", "+++\n", "```\n", "...\n", "\n", "\n", "\r\n", "\r", " ", "  ", "\t", "name: ", "description: ", "\nexamples: ",
    "\ntools: ", "\nrequires:", "\nstages:\n", "name = ", "- ", ": ", "? ", ",", "\"", "'", "[", "]", "{", "}", "(", ")", "#",
    " #", "|", ">", "&a ", "*a", "!t ", "<<: ", "\\", "a", "word", "1", "é", "包", "：", "\u{a0}", "\u{feff}", "\0", "<!--", "$1",
];

fn noise() -> impl Strategy<Value = String> {
    prop::collection::vec(select(PIECES), 0..14).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_gives_a_value_or_a_located_error(head in noise(), body in noise(), fence in select(&["", "---\n", "+++\n"][..])) {
        let text = format!("{fence}{head}\n{fence}{body}");
        let lines = text.replace("\r\n", "\n").split(['\r', '\n']).count() as u32;
        for path in [MARKDOWN, YAML] {
            let parsed = parse(path, &text);
            prop_assert!(!claimed_id(Path::new(path), text.as_bytes()).is_empty());
            for diagnostic in &parsed.diagnostics {
                prop_assert!(diagnostic.fix.is_some() && diagnostic.line.is_some_and(|line| (1..=lines).contains(&line)), "{diagnostic:?}");
            }
            let Some(skill) = parsed.value else {
                prop_assert!(parsed.diagnostics.iter().any(|diagnostic| diagnostic.severity != Severity::Warning));
                continue;
            };
            check_strict(&skill);
            if let Ok(new) = add_example(&skill, "new: one") {
                prop_assert_eq!(value(parse(path, &new)).policy, skill.policy);
            }
        }
        if let Some(command) = parse_command(Path::new("/commands/a.md"), text.as_bytes()).value {
            command.expand(&body);
        }
        parse_pipeline(Path::new("/pipelines/a.yaml"), text.as_bytes());
        if let Ok(new) = edit_yaml(&head, &json!({ "name": ["a", { "b": 1 }] })) {
            prop_assert!(new.contains("name"));
        }
    }

    #[test]
    fn no_repair_loses_a_limit(before in noise(), after in noise()) {
        // A fence would end the frontmatter, and make the rest the body.
        let before = before.replace("---", "--").replace("...", "..");
        let keys = format!("argument-hint: [a] [b]\ndescription: {before}\ndisallowed-tools: [Bash]\nnote: {after}");
        if let Some(skill) = with_keys(&keys).value {
            prop_assert_eq!(skill.policy.denied, ["Bash"]);
        }
    }

    #[test]
    fn a_sentence_is_read_as_written(sentence in "[A-Z][a-z]{4,8}( [a-z\"'`@*&!%|>{}\\[\\],-]{1,6}[:.]?| #[a-z]{1,4}){1,8}") {
        let skill = value(with_keys(&format!("description: {sentence}\nallowed-tools: Read")));
        prop_assert_eq!(skill.description, sentence);
        prop_assert_eq!(skill.declared_tools, Some(vec!["Read".to_owned()]));
    }
}
