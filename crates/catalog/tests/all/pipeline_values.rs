use serde_json::{Value, from_value, json};
use skillwire_catalog::*;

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
        fill_args(&json!({"a": ["{{message}}", 1]}), &lookup).unwrap(),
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
    let command = |text: &str| fill_call("run_command", &json!({ "command": text }), &lookup);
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
    assert!(matches!(fill_call("execute_code", &python, &lookup), Err(TemplateError::InCode { .. })));
}

#[test]
fn text_in_an_address_is_encoded_after_the_host() {
    let fill = |url: &str| {
        fill_call("web_fetch", &json!({ "url": url }), &|_| Some("a/b?c&d")).unwrap()["url"].take()
    };
    assert_eq!(fill("https://host/{{x}}?q={{x}}"), "https://host/a/b%3Fc%26d?q=a%2Fb%3Fc%26d");
    assert_eq!(fill("{{x}}"), "a/b?c&d");
}
