use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use skillwire_catalog::from_yaml;
use skillwire_protocol::{Diagnostic, Tier};

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    model: String,
    permissions: Tier,
    ports: BTreeMap<String, u16>,
}

fn read(text: &str) -> Result<Settings, Box<Diagnostic>> {
    from_yaml(Path::new("/config.yaml"), text)
}

#[test]
fn a_file_with_nothing_in_it_gives_the_defaults() {
    for text in ["", "\n", "# a comment\r\n", "---\n", "ports:\n", "ports: {}\n---\n"] {
        assert_eq!(read(text).unwrap(), Settings::default(), "{text:?}");
    }
    assert_eq!(read("model: 1.10").unwrap().model, "1.10");
}

#[test]
fn a_mistake_is_named_with_its_line_and_fix() {
    for (text, line, message, fix) in [
        ("model: a\npermisions: x\n", 2, "unknown key `permisions`", "Did you mean `permissions`?"),
        ("model: a\n\ncolour: x\n", 3, "unknown key `colour`", "model, permissions, ports"),
        ("permissions: Supervised\n", 1, "permissions: unknown value `Supervised`", "`supervised`"),
        ("ports:\n  a: 1\n  b: many\n", 3, "ports.b", "digits"),
        ("ports:\n  a: 1\n  a: 2\n", 3, "`a` is given twice", "Keep one"),
        ("ports:\n\ta: 1\n", 2, "tab", "spaces"),
    ] {
        let error = read(text).unwrap_err();
        assert!(error.line == Some(line) && error.message.contains(message), "{error:?}");
        assert!(error.fix.as_ref().is_some_and(|text| text.contains(fix)), "{error:?}");
    }
}

#[test]
fn a_number_beyond_64_bits_is_told_to_be_quoted() {
    let error =
        from_yaml::<serde_json::Value>(Path::new("/p.yaml"), "id: 123456789012345678901").unwrap_err();
    assert!(error.fix.unwrap().contains("quotes"));
}
