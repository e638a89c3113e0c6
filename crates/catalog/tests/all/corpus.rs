use std::path::PathBuf;

use serde_json::Value;
use skillwire_catalog::{add_example, parse_skill, rename_skill};

#[test]
#[ignore = "needs the corpus of public skills under SKILLWIRE_TEST_DATA"]
fn every_public_skill_loads_as_expected_and_can_be_edited() {
    let data = std::env::var_os("SKILLWIRE_TEST_DATA").expect("SKILLWIRE_TEST_DATA is set");
    let corpus = PathBuf::from(data).join("skill-corpus");
    let rows = std::fs::read_to_string(corpus.join("expected.jsonl")).unwrap();
    let mut failures = Vec::new();
    for row in rows.lines() {
        let row: Value = serde_json::from_str(row).unwrap();
        let path = corpus.join(row["path"].as_str().unwrap());
        let parsed = parse_skill(&path, &std::fs::read(&path).unwrap());
        let Some(skill) = parsed.value else {
            failures.push(format!("{:?}", parsed.diagnostics));
            continue;
        };
        let accepted = [&row["description"], &row["also_accept"]];
        if row["name"] != skill.name
            || !(accepted[0].is_null() || accepted.iter().any(|text| **text == skill.description))
        {
            failures.push(format!("{row} gave {:?}, {:?}", skill.name, skill.description));
        }
        if let Err(error) = add_example(&skill, "Try: this").and(rename_skill(&skill, "other")) {
            failures.push(format!("{}: {error}", path.display()));
        }
    }
    assert_eq!(rows.lines().count(), 991);
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
