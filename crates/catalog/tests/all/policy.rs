use skillwire_catalog::Skill;

use crate::support::*;

fn allowed(skill: &Skill) -> Vec<String> {
    skill.policy.allow.iter().map(|list| list.tools.join("|")).collect()
}

#[test]
fn tool_lists_take_every_form() {
    for (written, tools) in [
        ("Read, Grep,mcp:github", "Read|Grep|mcp:github"),
        ("Bash(git tag:*) Bash(cut -d, -f1) Read", "Bash(git tag:*)|Bash(cut -d, -f1)|Read"),
        ("[Bash(cut -d, -f1), Read]", "Bash(cut -d, -f1)|Read"),
        ("\n- Read, Grep\n- Kitchen MCP/list", "Read|Grep|Kitchen MCP/list"),
        ("[{name: Read, description: Reads}]", "Read"),
        ("Bash (git:*)", "Bash(git:*)"),
        ("\"Read\", \"Grep\"", "Read|Grep"),
        ("Bash(npm run: *)", "Bash(npm run: *)"),
        ("\n\t- Read", "Read"),
    ] {
        assert_eq!(allowed(&value(with_keys(&format!("allowed-tools: {written}")))), [tools]);
    }
}

#[test]
fn absent_and_empty_mean_what_they_do_in_each_format() {
    let yaml = |keys: &str| allowed(&value(parse(YAML, &format!("prompt: Hi\n{keys}"))));
    for keys in ["", "tools:", "tools: []", "allowed-tools: []", "disallowed-tools: Bash"] {
        assert_eq!(yaml(keys), [""], "{keys}");
    }
    assert_eq!(yaml("allowed-tools: Read"), ["Read"]);
    assert!(yaml("requires: {tools: [Read]}").is_empty());
    for keys in ["name: a", "tools: []", "allowed-tools:", "allowed-tools: ''", "tool_policy: {}"] {
        assert!(allowed(&value(with_keys(keys))).is_empty(), "{keys}");
    }
    assert_eq!(allowed(&value(with_keys("tool_policy: {allowed: []}"))), [""]);
}

#[test]
fn every_spelling_and_repeat_of_a_limit_holds() {
    let skill = value(with_keys(
        "allowed-tools: A\nallowedTools: B\nallowed-tools: C\nalowed_tools: D\ntools: {E: true, X: false}\n\
         Tool-Policy: {Allow: [F], deny: [Y]}\ndisallowed-tools: Z\nmax_tool_rounds: 2\nmaxToolRounds: 9\n\
         disable-model-invocation: 'yes'\ndisable_model_invocation: false\nbase: &base {tools: G}\n<<: *base",
    ));
    assert_eq!(allowed(&skill), ["A", "B", "C", "D", "E", "F", "G"]);
    assert_eq!(skill.policy.denied, ["X", "Y", "Z"]);
    assert_eq!((skill.max_tool_rounds, skill.auto), (Some(2), false));
    assert_eq!(allowed(&value(with_keys("requires: {tools: [A]}\nrequires.tools: [B]"))), ["A", "B"]);

    let skill = value(parse(MARKDOWN, "+++\n[requires]\ntools = ['A']\nmax_tool_rounds = 3\n+++\nDo it."));
    assert_eq!((skill.policy.requires, skill.max_tool_rounds), (vec!["A".into()], Some(3)));
}

#[test]
fn a_limit_that_cannot_be_read_rejects_the_skill() {
    for keys in [
        "allowed-tools: 42",
        "allowed-tools: false",
        "allowed-tools: {Read: true}",
        "allowed-tools: [[Read]]",
        "allowed-tools: [{name: Read, paths: [docs]}]",
        "allowed-tools: [Read",
        "allowed-tools: Bash(git",
        "allowed-tools: Read disallowed-tools: Bash",
        "allowed-tools: #Read\n  - a: b",
        "disallowed-tools:\n  - Bash\n - Write",
        "tool_policy: Read",
        "tool_policy: {alowed: [Read]}",
        "tool_policy:\ndenied: [Bash]",
        "requires: {tools: {a: b}}",
        "max_tool_rounds: few",
        "max_tool_rounds: -1",
        "disable-model-invocation: perhaps",
        "model: {provider: local}",
        "description: Sorts.allowed-tools: Read",
        "description: Sorts。tools: Read",
        "description: Sorts\n  allowed-tools: Read",
        "description: a: b\n tools: Read",
        "description: \"open\nallowed-tools: \"Read\"",
        "name: a\n---\nallowed-tools: Read",
    ] {
        assert!(error(with_keys(keys)).line.is_some(), "{keys}");
    }
    assert_eq!(error(parse(MARKDOWN, "Intro\n--\nallowed-tools: Read\n--\n")).line, Some(3));
}
