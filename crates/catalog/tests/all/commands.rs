use std::path::Path;

use skillwire_catalog::{Command, Parsed, parse_command};

use crate::support::*;

fn command(text: &str) -> Parsed<Command> {
    parse_command(Path::new("/commands/Deploy.md"), text.as_bytes())
}

#[test]
fn frontmatter_is_optional_and_repaired() {
    let full = value(command(
        "---\r\ndescription: Ships: now\r\nModel: mini\r\nmode: coder\r\n---\r\nGo.\r\nNow.\r\n",
    ));
    assert_eq!((&*full.name, &*full.description, &*full.template), ("deploy", "Ships: now", "Go.\nNow."));
    assert_eq!((full.model.as_deref(), full.agent.as_deref()), (Some("mini"), Some("coder")));
    assert_eq!(value(command("Ship it.")).description, "Ship it.");
    assert_eq!(codes(&command("---\nrules: [Be brief]\n---\nGo.").diagnostics), ["ignored-key"]);
    assert_eq!(error(command("---\nmodel: a\n---\n")).code, "empty-file");
}

#[test]
fn arguments_are_filled_in_once() {
    for (template, arguments, expanded) in [
        ("To $ARGUMENTS!", " a  b ", "To a  b!"),
        ("$2,$1,$3.", "a b", "b,a,."),
        ("$$1 $0 $100 $x $1 $", "a", "$1 $0 $100 $x a $"),
        ("$1 $2", "$2 $$", "$2 $$"),
        ("Review.", "a.rs", "Review.\n\na.rs"),
    ] {
        assert_eq!(value(command(template)).expand(arguments), expanded);
    }
}

#[test]
fn keys_that_limit_tools_are_read_as_in_a_skill() {
    let with = |keys: &str| command(&format!("---\n{keys}\n---\nGo."));
    let parsed =
        with("allowed-tools: Bash(git add:*), Read\nrequires: { tools: [Read] }\ndisallowed-tools: Write");
    assert_eq!(parsed.diagnostics, []);
    let limits = value(parsed).limits.unwrap();
    assert_eq!(limits.allowed, [vec!["Bash(git add:*)", "Read"], vec!["Read"]]);
    assert_eq!(limits.denied, ["Write"]);
    assert_eq!(value(with("max_tool_rounds: 2")).limits.unwrap().rounds, Some(2));
    assert_eq!(value(with("allowed-tools: []")).limits, None);
    assert_eq!(error(with("allowed-tools: Bash(git")).code, "unreadable-policy");
    assert_eq!(error(command("---\nmodel: a\n---\nallowed-tools: Read\nGo.")).code, "unreadable-policy");
}

#[test]
fn a_command_forgives_the_slips_that_a_skill_does() {
    let with = |keys: &str| value(command(&format!("---\n{keys}\n---\nGo.")));
    for keys in ["modle: local:qwen3", "model: {provider: local, name: qwen3}"] {
        assert_eq!(with(keys).model.as_deref(), Some("local:qwen3"), "{keys}");
    }
    assert_eq!(with("agnet: coder").agent.as_deref(), Some("coder"));
    assert_eq!(with("description: Posts to #canteen").description, "Posts to #canteen");
    let imported = with("description: Copied\n---\n---\ndescription: First\nallowed-tools: Read");
    assert_eq!((&*imported.template, imported.limits.unwrap().allowed.len()), ("Go.", 1));
}
