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
    assert_eq!(codes(&command("---\nallowed-tools: Read\n---\nGo.").diagnostics), ["ignored-key"]);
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
