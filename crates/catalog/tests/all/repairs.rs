use skillwire_protocol::Severity;

use crate::support::*;

#[test]
fn text_that_is_plain_to_a_reader_loads_with_a_warning() {
    for (written, meant) in [
        (" Ask for: soil, light.", "Ask for: soil, light."),
        (" Uses these tools: a and b", "Uses these tools: a and b"),
        (" Ends with:", "Ends with:"),
        (" `bake` sets a timer", "`bake` sets a timer"),
        (" @oncall gets it", "@oncall gets it"),
        (" **Bold** start", "**Bold** start"),
        (" [Beta] Sorts mail", "[Beta] Sorts mail"),
        (" \"Fold\" is the method", "\"Fold\" is the method"),
        (" \"Use for \"quoted\" words.\"", "Use for \"quoted\" words."),
        (" \"Says \"hi\", \"yo\" or \"hey\"\"", "Says \"hi\", \"yo\" or \"hey\""),
        (" \"fold\" or \"rest\"", "\"fold\" or \"rest\""),
        (" 'The user's list'", "The user's list"),
        (" 'Reads the users' lists and the team's notes'", "Reads the users' lists and the team's notes"),
        (" \"Opens C:\\Users\\me\"", "Opens C:\\Users\\me"),
        (" Posts to #canteen daily", "Posts to #canteen daily"),
        (" One\n  Use when: two", "One Use when: two"),
        (" One\ntwo", "One two"),
        (" |\nOne\ntwo", "One\ntwo"),
        (" > One two", "One two"),
        ("No space", "No space"),
        ("\u{a0}\"Quoted\"", "Quoted"),
        (" \">-\"\n  One\n  two", "One two"),
        (" One.\n\n  Keywords: two", "One.\nKeywords: two"),
        (
            " \"Sorts the mail of a whole week into folders by...\nlicense: MIT",
            "Sorts the mail of a whole week into folders by...",
        ),
    ] {
        let parsed = with_keys(&format!("name: a\ndescription:{written}\nallowed-tools:\n  - Read"));
        let warning = parsed.diagnostics.first().unwrap_or_else(|| panic!("no warning for {written:?}"));
        assert_eq!(
            (&*warning.code, warning.severity, warning.line),
            ("repaired", Severity::Warning, Some(3)),
            "{written:?}"
        );
        let skill = value(parsed);
        assert_eq!((&*skill.description, skill.declared_tools), (meant, Some(vec!["Read".into()])));
    }
}

#[test]
fn a_comment_stays_a_comment() {
    for written in ["Sorts mail # why", "Sorts mail   #why", "\"Sorts mail\" #why"] {
        assert_eq!(value(with_keys(&format!("description: {written}"))).description, "Sorts mail");
    }
}

#[test]
fn other_keys_are_repaired_too() {
    let skill = value(with_keys(
        "argument-hint: [from] [to]\ntags:\n\t- a\n\t- b\nmetadata:\n  note: a: b\ntrigger: *",
    ));
    assert_eq!(
        (skill.argument_hint.as_deref(), skill.tags.len(), skill.fallback),
        (Some("[from] [to]"), 2, true)
    );
}

#[test]
fn frontmatter_is_found_where_pasting_leaves_it() {
    let keys = "name: jam\nallowed-tools: Read\n";
    for text in [
        format!("```markdown\n---\n{keys}---\nBoil.\n```\n"),
        format!("````skill\n---\n{keys}---\nBoil.\n````"),
        format!("```yaml\n---\n{keys}---\n```\nBoil.\n"),
        format!("```yaml\n{keys}```\nBoil.\n"),
        format!("<!--\nLicence\n-->\n---\n{keys}---\nBoil.\n"),
        format!("# Jam\n\n---\n{keys}---\nBoil.\n"),
        format!("{keys}---\nBoil.\n"),
        format!("--- {keys}---\nBoil.\n"),
        format!("---\nname: jam\n---\n\n---\n{keys}---\nBoil.\n"),
    ] {
        let parsed = parse(MARKDOWN, &text);
        assert_eq!(codes(&parsed.diagnostics), ["misplaced-frontmatter"], "{text}");
        let skill = value(parsed);
        assert_eq!((&*skill.name, &*skill.instructions, skill.policy.allow.len()), ("jam", "Boil.", 1));
    }
}

#[test]
fn an_edit_cut_short_is_not_repaired() {
    for keys in ["name: [a", "description: \"open\nname: a", "tags: [a, b\nname: a", "Some prose"] {
        let error = error(with_keys(keys));
        assert_eq!((&*error.code, error.line), ("yaml-syntax", Some(2)), "{keys}");
    }
    for text in [
        "--- name: a tools: Read --- Steps.\n---\n",
        "---\nname: a\n\nSteps.\n",
        "---\ndescription: a\n\n# Steps\n\nPeg it.\n\n---\nMore.",
    ] {
        assert_eq!(error(parse(MARKDOWN, text)).code, "unclosed-frontmatter");
    }
}
