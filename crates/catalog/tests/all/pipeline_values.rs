use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, from_value, json};
use skillwire_catalog::*;

use crate::support::seeded;

fn lookup(name: &str) -> Option<&'static str> {
    match name {
        "message" => Some("say \"{{plan}}\""),
        "plan" => Some("```json\n{\"steps\": [{\"title\": \"Dig\"}], \"n\": 2}\n```"),
        _ => None,
    }
}

#[test]
fn templates_are_filled_in_one_pass() {
    let fill = |template: &str| fill_template(template, &lookup);
    assert_eq!(
        fill("{{ message }} {{{plan.n}}} {{plan.steps.0.title}}").unwrap(),
        "say \"{{plan}}\" {2} Dig"
    );
    assert_eq!(fill("{\"a\":{\"b\":1}} {{a | b}} {{").unwrap(), "{\"a\":{\"b\":1}} {{a | b}} {{");
    assert_eq!(fill("{{other}}"), Err(TemplateError::Unknown("other".into())));
    assert!(matches!(fill("{{plan.none}}"), Err(TemplateError::Field { cause: ValueError::NoField(_), .. })));
    assert!(matches!(fill("{{message.a}}"), Err(TemplateError::Field { cause: ValueError::NotJson(_), .. })));
    assert_eq!(
        fill_args(&json!({"a": ["{{message}}", 1]}), &Value::Null, &lookup).unwrap(),
        json!({"a": ["say \"{{plan}}\"", 1]})
    );
    let large = "x".repeat(1 << 20);
    assert_eq!(fill_template(&"{{a}}".repeat(17), &|_| Some(&large)), Err(TemplateError::TooLarge));
}

#[test]
fn conditions_compare_text_and_fields() {
    let text = r#"{"issue": {"level": "High", "count": 2.0, "open": true}}"#;
    for (condition, text, expected) in [
        (json!({"equals": "yes"}), " YES\n", true),
        (json!({"equals": "yes"}), "yes, but", false),
        (json!({"contains": "ÉTÉ"}), "un été", true),
        (json!({"field": "issue.level", "equals": "high"}), text, true),
        (json!({"field": "issue.count", "equals": 2}), text, true),
        (json!({"field": "issue.open", "equals": true, "contains": "x"}), text, false),
        (json!({"field": "issue.none"}), text, false),
        (json!({"equals": 1122334455667788990u64}), "1122334455667788990", true),
        (json!({"equals": 1122334455667788990u64}), "1122334455667788991", false),
        (json!({"field": "id", "equals": "123456789012345678901"}), r#"{"id": 123456789012345678901}"#, true),
        (json!({"field": "v", "equals": "1.10"}), r#"{"v": 1.1}"#, false),
        (json!({"equals": 0.25}), "+25.0E-2", true),
        (json!({"equals": 0}), "-0.0", true),
        (json!({"equals": 100}), "1", false),
        (json!({"equals": 0}), "none", false),
        (json!({"equals": true}), "True", true),
        (json!({"equals": ["A", 1]}), "[\"a\",1]", true),
    ] {
        assert_eq!(holds(&from_value(condition.clone()).unwrap(), text), Ok(expected), "{condition}");
    }
    assert!(holds(&from_value(json!({"field": "a"})).unwrap(), "prose").is_err());
}

#[test]
fn items_come_from_a_list_or_from_lines() {
    let read = |options: Value, text: &str| items(&from_value(options).unwrap(), text);
    assert_eq!(
        read(json!({}), "Here:\n```json\n[\"a```\", {\"b\": 1}]\n```").unwrap(),
        ["a```", "{\"b\":1}"]
    );
    assert_eq!(read(json!({}), "[x] one\r\n\r\n two ").unwrap(), ["[x] one", "two"]);
    assert_eq!(read(json!({"field": "a"}), "{\"a\": [1]}").unwrap(), ["1"]);
    assert_eq!(read(json!({}), "{\"a\": [1]}"), Err(ValueError::NotAList));
    assert!(matches!(read(json!({}), "[\n\"cut\",\n\"sho"), Err(ValueError::NotJson(_))));
    assert_eq!(read(json!({}), &"a\n".repeat(MAX_ITEMS + 1)), Err(ValueError::TooManyItems(MAX_ITEMS + 1)));
}

#[test]
fn a_fenced_list_never_takes_the_place_of_lines() {
    let read = |text: &str| items(&Default::default(), text);
    assert_eq!(
        read("- Dig\n2. Parse\n```\n[1]\n```\n- Test").unwrap(),
        ["- Dig", "2. Parse\n```\n[1]\n```", "- Test"]
    );
    assert_eq!(read("Dig\nParse\nTest\n```json\n[1]\n```"), Err(ValueError::LinesAndList));
    assert_eq!(read("Dig\nRun\n```sh\nmake\n```").unwrap(), ["Dig", "Run\n```sh\nmake\n```"]);
    assert_eq!(read("```\nDig\nTest\n```").unwrap(), ["Dig", "Test"]);
    assert_eq!(read("{\"a\": 1}\n{\"a\": 2}\n").unwrap(), ["{\"a\": 1}", "{\"a\": 2}"]);
    assert_eq!(read("\u{feff}[1.10]").unwrap(), ["1.10"]);
    assert_eq!(read("Draft:\n```json\n[1]\n```\nFinal:\n```json\n[2]\n```"), Err(ValueError::SeveralValues));
    assert!(matches!(read("Here:\n```json\n[\"a\",\n\"b"), Err(ValueError::NotJson(_))));
}

#[test]
fn numbers_stay_as_they_were_written() {
    let source = r#"{"v": 1.10, "id": 123456789012345678901, "all": [ 1e3, "caf\u00e9 \" " ]}"#;
    let filled = fill_template("{{m.v}} {{m.id}} {{m.all}}", &|_| Some(source));
    assert_eq!(filled.unwrap(), r#"1.10 123456789012345678901 [1e3,"café \" "]"#);
    assert_eq!((as_member(" [1.10] "), as_member("1.10")), ("[1.10]".into(), "\"1.10\"".into()));
}

#[test]
fn a_lone_placeholder_takes_the_declared_type() {
    let source = r#"{"n": 2, "digits": "3", "whole": 4.0, "tags": ["a"], "yes": "True", "none": null, "id": 123456789012345678901}"#;
    let fill = |declared: Value, template: Value| {
        let schema = json!({ "properties": { "x": declared }, "$defs": { "loop": { "$ref": "#/$defs/loop" }, "n": { "type": "integer" } } });
        fill_args(&json!({ "x": template }), &schema, &|_| Some(source)).map(|mut filled| filled["x"].take())
    };
    let of = |kind: &str| json!({ "type": kind });
    for (declared, template, expected) in [
        (of("integer"), json!("{{m.n}}"), json!(2)),
        (of("integer"), json!("{{ m.digits }}"), json!(3)),
        (of("integer"), json!("{{m.whole}}"), json!(4)),
        (of("string"), json!("{{m.n}}"), json!("2")),
        (of("string"), json!("{{m.id}}"), json!("123456789012345678901")),
        (of("boolean"), json!("{{m.yes}}"), json!(true)),
        (of("array"), json!("{{m.tags}}"), json!(["a"])),
        (json!({ "items": { "$ref": "#/$defs/n" } }), json!(["{{m.n}}", "{{m.n}}{{m.n}}"]), json!([2, "22"])),
        (json!({ "anyOf": [of("integer"), of("null")] }), json!("{{m.none}}"), json!(null)),
        (json!({ "type": ["string", "array"] }), json!("{{m.tags}}"), json!(["a"])),
        (json!({ "type": ["string", "integer"] }), json!("{{m.digits}}"), json!("3")),
        (json!({ "$ref": "#/$defs/loop" }), json!("{{m.n}}"), json!("2")),
    ] {
        assert_eq!(fill(declared.clone(), template), Ok(expected), "{declared}");
    }
    assert!(matches!(fill(of("integer"), json!("{{m.tags}}")), Err(TemplateError::WrongType { .. })));
    assert!(matches!(fill(of("number"), json!("{{m.id}}")), Err(TemplateError::TooManyDigits { .. })));
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "[", "]", "{", "}", ",", ":", "\"a\"", "\"\\u00e9 \\\"\"", "\"", "1", "0.50", "-", "e", "true", " ", "\n", "```", "json", "- ", "語",
];

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_is_read_without_changing_its_json(pieces in prop::collection::vec(select(PIECES), 0..12)) {
        let text = pieces.concat();
        drop(items(&Default::default(), &text));
        let is_one = from_value(json!({ "equals": 1 })).unwrap();
        prop_assert!(holds(&is_one, &text).is_ok());
        prop_assert!(Json::parse(&as_member(&text)).is_ok());
        if let Ok(json) = Json::find(&text) {
            prop_assert_eq!(serde_json::from_str::<Value>(&json.compact()).ok(), json.rounded().ok());
        }
    }

    #[test]
    fn whole_numbers_are_equal_only_to_themselves(number: i64, step in -2..3i128) {
        let condition = from_value(json!({ "equals": number })).unwrap();
        prop_assert_eq!(holds(&condition, &(i128::from(number) + step).to_string()), Ok(step == 0));
    }
}

#[test]
fn a_schema_names_what_is_wrong_and_loads_no_file() {
    let schema = json!({"properties": {"n": {"$ref": "#/$defs/n"}}, "$defs": {"n": {"type": "integer"}}});
    let schema = OutputSchema::compile(&schema).unwrap();
    assert_eq!(schema.check(&json!({"n": 1})), Ok(()));
    assert!(schema.check(&json!({"n": "x"})).unwrap_err().to_string().contains("at /n"));
    let valid_file = format!("file://{}/../../schemas/skill.schema.json", env!("CARGO_MANIFEST_DIR"));
    assert!(OutputSchema::compile(&json!({"$ref": valid_file})).is_err());
}

#[test]
fn a_placeholder_is_refused_where_a_program_would_read_it_as_code() {
    let command = |text: &str| fill_call("run_command", &Value::Null, &json!({ "command": text }), &lookup);
    for text in [
        "echo $(( {{message}} + 1 ))",
        "[[ {{message}} -gt 1 ]]",
        "echo `echo {{message}}`",
        "echo ${a:{{message}}}",
        "echo ${{message}}",
        "echo \\{{message}}",
        "cat <<'END'\n{{message}}\nEND",
        "true; eval echo {{message}}",
        "/bin/bash -e -c 'echo {{message}}'",
        "python3 -c \"print('{{message}}')\"",
    ] {
        assert!(matches!(command(text), Err(TemplateError::InCode { .. })), "{text}");
    }
    for text in ["grep -e {{message}} a", "sh -c 'echo \"$1\"' - {{message}}", "echo $((1)) ${a} {{message}}"]
    {
        assert_eq!(command(text).unwrap()["env"], json!({ "SKILLWIRE_TEXT_1": lookup("message") }), "{text}");
    }
    let python = json!({ "language": "python", "code": "print('{{message}}')" });
    assert!(matches!(
        fill_call("execute_code", &Value::Null, &python, &lookup),
        Err(TemplateError::InCode { .. })
    ));
}

#[test]
fn text_in_an_address_is_encoded_after_the_host() {
    let fill = |url: &str| {
        fill_call("web_fetch", &Value::Null, &json!({ "url": url }), &|_| Some("a/b?c&d")).unwrap()["url"]
            .take()
    };
    assert_eq!(fill("https://host/{{x}}?q={{x}}"), "https://host/a/b%3Fc%26d?q=a%2Fb%3Fc%26d");
    assert_eq!(fill("{{x}}"), "a/b?c&d");
}
