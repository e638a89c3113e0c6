use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};
use skillwire_catalog::*;
use skillwire_protocol::{PipelineFile, Stage};

use crate::support::*;

const BLOCK: &str = "\
# top
name: \"démo\"   # beside the name

stages:
  # above a
  - { id: a, skill: planner }  # beside a
  # above b
  - id: b # beside b
    after: [a]
    # inside b
    input: | # header of b
      Text # no comment

      {{a}}
    # below b

  # above c
  - id: c
    tools:
    - read_file # beside c
# above the layout
layout: { a: [0, 0] }
# end
";
const FLOW: &str = "\
# top
stages: [ # opening
  # above a
  { id: a, skill: 'it''s' }, # beside a
  # above b
  { \"id\": \"b\", after: [a] }, # beside b
  { id: c, skill: x } # beside c
]
# end";
const ANCHORS: &str =
    "---\n# top\nstages:\n- id: a\n  tools: &t [x]\n# above b\n- id: b\n  tools: *t\n-\n  id: c\n# end\n";

fn read<T: serde::de::DeserializeOwned>(text: &str) -> T {
    serde_yaml::from_str(text).unwrap_or_else(|error| panic!("{error} in\n{text}"))
}

#[test]
fn an_edit_touches_only_what_changed() {
    let changed = |change: fn(&mut PipelineFile)| {
        let mut file = read(BLOCK);
        change(&mut file);
        render_pipeline(Some(BLOCK), &file).unwrap()
    };
    assert_eq!(changed(|_| {}), BLOCK);
    assert_eq!(changed(|file| file.name = Some("new".into())), BLOCK.replace("démo", "new"));
    assert_eq!(
        changed(|file| file.stages[0].retries = Some(2)),
        BLOCK.replace("planner }", "planner, retries: 2 }")
    );
    assert_eq!(changed(|file| file.stages[1].id = "d".into()), BLOCK.replace("id: b", "id: d"));
    assert_eq!(
        changed(|file| drop(file.stages.remove(0))),
        BLOCK.replace("  - { id: a, skill: planner }  # beside a\n", "")
    );
    assert_eq!(
        changed(|file| file.stages.push(Stage { id: "d".into(), ..Stage::default() })),
        BLOCK.replace("# beside c\n", "# beside c\n  - { id: d }\n")
    );
    assert!(
        changed(|file| file.stages.swap(0, 2))
            .contains("  # above a\n  - { id: a, skill: planner }  # beside a\n# above the")
    );
}

#[test]
fn a_stage_that_comes_back_brings_its_comments_and_takes_back_those_that_it_left() {
    let origin = |version, id| Some(Origin { version, id });
    for start in [BLOCK, FLOW] {
        let whole: PipelineFile = read(start);
        for (place, id) in ["a", "b", "c"].into_iter().enumerate() {
            let mut origins = vec![origin(None, "a"), origin(None, "b"), origin(None, "c")];
            let mut file = whole.clone();
            file.stages.remove(place);
            origins.remove(place);
            let without = render_stages(start, &file, &origins).unwrap();
            origins.insert(place, origin(Some(start), id));
            let back = render_stages(&without, &whole, &origins).unwrap();
            let comments = |text: &str| -> Vec<String> {
                text.lines().filter_map(|line| Some(line[line.find('#')?..].to_owned())).collect()
            };
            assert_eq!(comments(&back), comments(start), "{back}");
            assert!(start == FLOW || back == start, "{back}");
        }
    }
}

#[test]
fn a_number_keeps_its_spelling_until_its_value_changes() {
    let text = "n: [1.10, 2.0, 1e16, 0x1F, .5, +7, 9007199254740993]\nm: 1\n";
    let wanted = |last: u64| json!({"n": [1.1, 2, 10_u64.pow(16), 31, 0.5, 7, last], "m": 2});
    let changed = text.replace("m: 1", "m: 2");
    assert_eq!(edit_yaml(text, &wanted(9_007_199_254_740_993)).unwrap(), changed);
    assert_eq!(edit_yaml(text, &wanted(9_007_199_254_740_992)).unwrap(), changed.replace("993", "992"));
}

#[test]
fn the_comments_under_the_last_stage_stay_with_it() {
    let text = "stages:\n  - id: a\n    skill: x\n    # tools: [y]\n# end\n";
    let mut file: PipelineFile = read(text);
    file.stages.push(Stage { id: "b".into(), ..Stage::default() });
    assert_eq!(render_pipeline(Some(text), &file).unwrap(), text.replace("# end", "  - id: b\n# end"));
}

#[test]
fn a_new_file_has_one_short_stage_a_line() {
    let text = "name: demo\nstages:\n  - { id: a, skill: planner }\n  - id: b\n    after: [a]\n    input: |\n      One\n      {{a}}\n\
                layout:\n  a: [0, 12.5]\n";
    assert_eq!(render_pipeline(None, &read(text)).unwrap(), text);
}

#[test]
fn comments_and_line_ends_survive_in_a_file_with_no_values() {
    let wanted = json!({"providers": {"local": {"base_url": "http://127.0.0.1:1/v1"}}});
    let expected = "# notes\r\nproviders:\r\n  local:\r\n    base_url: http://127.0.0.1:1/v1\r\n";
    assert_eq!(edit_yaml("# notes\r\n", &wanted).unwrap(), expected);
    assert!(
        edit_yaml("providers: # none yet", &wanted).unwrap().starts_with("providers: # none yet\n  local:")
    );
    assert!(matches!(edit_yaml("a: [", &wanted), Err(EditError::Unreadable(_))));
}

#[test]
fn a_skill_is_edited_in_its_own_syntax() {
    for (path, before, with_example, renamed) in [
        (
            YAML,
            "Name: a # id\nprompt: x\nexamples: [one]\n",
            ("[one]", "[one, Try it]"),
            ("Name: a", "Name: b"),
        ),
        (
            MARKDOWN,
            "---\r\nname: a\r\n---\r\nx\r\n",
            ("a\r\n-", "a\r\nexamples:\r\n  - Try it\r\n-"),
            ("name: a", "name: b"),
        ),
        (
            MARKDOWN,
            "---\nname: a\nexamples:\n- one\ndescription: c: d\n---\nx",
            ("- one\n", "- one\n- Try it\n"),
            (": a", ": b"),
        ),
        (MARKDOWN, "x\n", ("x", "---\nexamples:\n  - Try it\n---\n\nx"), ("x", "---\nname: b\n---\n\nx")),
        (
            MARKDOWN,
            "+++\nname = \"a\" # id\n[requires]\n+++\nx",
            ("[req", "examples = [\"Try it\"]\n[req"),
            ("\"a\"", "\"b\""),
        ),
        (
            MARKDOWN,
            "+++\r\nname = \"a\"\r\nexamples = [\r\n  'one', # why\r\n]\r\n+++\r\nx",
            ("why\r\n", "why\r\n  \"Try it\",\r\n"),
            ("\"a\"", "\"b\""),
        ),
    ] {
        let skill = value(parse(path, before));
        let after = add_example(&skill, " Try it ").unwrap();
        assert_eq!(after, before.replace(with_example.0, with_example.1));
        assert_eq!(add_example(&value(parse(path, &after)), "Try it").unwrap(), after);
        assert_eq!(rename_skill(&skill, "b").unwrap(), before.replace(renamed.0, renamed.1));
    }
}

fn any_text() -> impl Strategy<Value = String> {
    let pieces = [
        "a", "é", " ", "\n", "\t", ": ", " #", "- ", "\"", "'", "\\", ",", "]", "null", "1.10", "---", "+++",
        "\u{85}", "?",
    ];
    prop::collection::vec(select(pieces.to_vec()), 0..5).prop_map(|pieces| pieces.concat())
}

fn any_value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i8>().prop_map(Value::from),
        any_text().prop_map(Value::from)
    ];
    leaf.prop_recursive(3, 16, 4, |inner| {
        prop_oneof![prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from), map_of(inner)]
    })
}

fn map_of(values: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    let key = prop_oneof![
        select(&["id", "name", "stages", "input", "tools", "after"][..]).prop_map(String::from),
        any_text()
    ];
    prop::collection::vec((key, values), 0..4).prop_map(Value::from_iter)
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_series_of_edits_reads_back_as_wanted(
        start in select(&["", BLOCK, FLOW, ANCHORS][..]),
        values in prop::collection::vec(map_of(any_value()), 1..4),
    ) {
        let mut text = start.to_owned();
        for wanted in values {
            text = edit_yaml(&text, &wanted).unwrap_or_else(|error| panic!("{error}: {text}"));
            let found: Value = read(&text);
            prop_assert_eq!(if found.is_null() { json!({}) } else { found }, wanted);
        }
    }

    #[test]
    fn comments_follow_their_stages(
        start in select(&[BLOCK, FLOW, ANCHORS][..]),
        order in subsequence(vec!["a", "b", "c", "new"], 1..=4).prop_shuffle(),
        changes in prop::collection::vec((select(&["input", "skill", "args"][..]), any_value()), 0..4),
    ) {
        let mut wanted: Value = read(start);
        let old = wanted["stages"].as_array().unwrap().clone();
        wanted["stages"] = order.iter().map(|id| old.iter().find(|stage| stage["id"] == *id).cloned().unwrap_or(json!({"id": id}))).collect();
        for (index, (key, value)) in changes.into_iter().enumerate() {
            wanted["stages"][index % order.len()][key] = value;
        }
        let text = edit_yaml(start, &wanted).unwrap();
        prop_assert_eq!(read::<Value>(&text), wanted);
        for comment in start.lines().filter_map(|line| Some(&line[line.find('#')?..])) {
            let owner = ["a", "b", "c"].into_iter().find(|id| comment.ends_with(&format!(" {id}")));
            let may_go = comment == "# no comment" || owner.is_some_and(|id| !order.contains(&id) && !comment.contains("above"));
            prop_assert!(may_go || text.contains(comment), "{comment} is lost from\n{text}");
        }
    }

    #[test]
    fn any_message_can_be_an_example(message in any_text(), start in select(&["---\nname: a\n---\nx", "+++\nname = 'a'\n+++\nx"][..])) {
        let message = format!("a{message}z");
        let text = add_example(&value(parse(MARKDOWN, start)), &message).unwrap();
        prop_assert_eq!(value(parse(MARKDOWN, &text)).examples, [message]);
    }
}
