use std::path::Path;

use skillwire_catalog::*;
use skillwire_protocol::Severity;

use crate::support::*;

fn patterns(skill: &Skill) -> Vec<&str> {
    skill.triggers.iter().map(|trigger| trigger.pattern.as_str()).collect()
}

#[test]
fn three_syntaxes_give_the_same_skill() {
    let keys = "name: Tide Table\ndescription: Reads tides\ntrigger: /tide *\nAllowed_Tools: [Read]\nrules: [Be brief]\n\
                model: local:qwen3:8b\ntemperature: 0.3\nmaxTokens: 500\noutput_format: JSON\nversion: 1.10\ntags: [sea]\n\
                context_strategy: diff_only\nmemory_strategy: HistoricalTasks\ndelegates: [planner]\nrisk: 1.50\n";
    let toml = "name = 'Tide Table'\ndescription = 'Reads tides'\ntrigger = '/tide *'\nallowed-tools = ['Read']\n\
                rules = ['Be brief']\nmodel = 'local:qwen3:8b'\ntemperature = 0.3\nmax_tokens = 500\noutput_format = 'json'\n\
                version = 1.10\ntags = ['sea']\ncontext_strategy = 'DiffOnly'\nmemory_strategy = 'HistoricalTasks'\n\
                delegates = ['planner']\nrisk = 1.50\n";
    let skills = [
        parse(YAML, &format!("{keys}personality: |\n  Look it up.\n")),
        parse(MARKDOWN, &format!("---\n{keys}---\nLook it up.\n")),
        parse("/skills/tide.md", &format!("+++\n{toml}+++\n\nLook it up.")),
    ]
    .map(|parsed| {
        assert_eq!(parsed.diagnostics, []);
        Skill {
            path: "".into(),
            dir: None,
            source: SourceText::default(),
            hash: String::new(),
            only_listed_delegates: false,
            ..value(parsed)
        }
    });
    assert_eq!(skills[0], skills[1]);
    assert_eq!(skills[0], skills[2]);
    let skill = &skills[0];
    assert_eq!((skill.id.as_str(), &*skill.instructions, skill.auto), ("tide-table", "Look it up.", true));
    assert_eq!(
        (skill.temperature, skill.max_tokens, skill.output_format),
        (Some(0.3), Some(500), OutputFormat::Json)
    );
    assert_eq!((skill.version.as_deref(), skill.extra["risk"].as_str()), (Some("1.10"), Some("1.50")));
    assert_eq!(skill.context_strategy, Some(ContextStrategy::DiffOnly));
}

#[test]
fn triggers_and_models_take_every_form() {
    let skill = value(parse(
        YAML,
        "trigger: {patterns: ['recap *', 'notes for {day}'], priority: 5, exact: true}\nprompt: Recap.\n\
         model: {provider: openai, name: mini, temperature: 1, maxTokens: 9}",
    ));
    assert_eq!(skill.triggers[1], Trigger { pattern: "notes for {day}".into(), priority: 5, exact: true });
    assert_eq!(
        (skill.model.as_deref(), skill.temperature, skill.max_tokens),
        (Some("openai:mini"), Some(1.0), Some(9))
    );

    let skill = value(parse(YAML, "trigger: {pattern: '*', auto: false}\nprompt: Hi."));
    assert!(skill.fallback && !skill.auto && skill.triggers.is_empty());

    let skill = value(with_keys(
        "triggers: ['command:a', '!b', /c, 'schedule:dawn', wet day, {command: d}]\nmodel: inherit",
    ));
    assert_eq!(patterns(&skill), ["/a", "/b", "/c", "/d"]);
    assert_eq!(
        (skill.schedules, skill.hints, skill.model),
        (vec!["dawn".into()], vec!["wet day".into()], None)
    );

    assert_eq!(patterns(&value(with_keys("trigger: “/tide *”"))), ["/tide *"]);
    assert!(patterns(&value(with_keys("trigger: when the user is stuck"))).is_empty());
}

#[test]
fn only_a_toml_skill_without_triggers_is_ambient() {
    let ambient = |keys: &str| value(parse(MARKDOWN, &format!("+++\n{keys}\n+++\nDo it."))).ambient;
    assert!(ambient("name = 'a'") && ambient("triggers = []"));
    assert!(!ambient("triggers = ['schedule:dawn']") && !ambient("[requires]\ntriggers = ['command:a']"));
    assert!(!value(with_keys("name: a")).ambient);
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    let clean = "---\nname: café\ndescription: >-\n  Two\n  lines\n---\n\nOne.\nTwo.\n";
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{clean}").encode_utf16().flat_map(order).collect::<Vec<u8>>()
    };
    let others = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        format!("\n\n{clean}"),
    ];
    for bytes in
        others.map(String::into_bytes).into_iter().chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)])
    {
        let skill = value(parse_skill(Path::new(MARKDOWN), &bytes));
        assert_eq!(
            (&*skill.name, &*skill.description, &*skill.instructions),
            ("café", "Two lines", "One.\nTwo.")
        );
    }
    let latin = error(parse_skill(Path::new(MARKDOWN), b"---\nname: caf\xe9\n---\n"));
    assert_eq!((&*latin.code, latin.line), ("encoding", Some(2)));
    assert_eq!(error(parse_skill(Path::new(MARKDOWN), b"-\0-\0-\0\n\0")).code, "encoding");
}

#[test]
fn a_broken_yaml_skill_is_refused_at_the_line_to_change() {
    for (text, line) in [
        ("name: a\ndescription: one: two\nprompt: x\n", 2),
        ("name: a\ntools: [read_file\nprompt: x\n", 2),
        ("name: a\ntools: [read_file\n", 2),
        ("name: a\ndescription: \"open\nprompt: x\ntrigger: \"/a\"\n", 2),
        ("name: a\ntools:\n\t- read_file\n", 3),
        ("name: a\ntool_policy:\n\u{a0}\u{a0}denied: [Bash]\n", 3),
        ("name: a\n---\nname: b\n", 3),
        ("prompt: Do the work\n\0tools: []\n", 2),
        ("just words\n", 1),
        ("name:\u{a0}a\nprompt: x\n", 1),
        ("name: a\nprompt:x\ntools: []\n", 2),
    ] {
        let error = error(parse(YAML, text));
        assert_eq!((&*error.code, error.line), ("yaml-syntax", Some(line)), "{text:?}: {error:?}");
    }
    assert_eq!(error(parse(MARKDOWN, "+++\nname = 'a'\ntags = [1,,]\n+++\n")).line, Some(3));
    assert!(error(parse(YAML, "```yaml\nname: a\n```")).message.contains("code fence"));
    assert_eq!(error(parse(YAML, "")).code, "empty-file");
    assert_eq!(error(parse(YAML, "name: half")).code, "no-instructions");
}

#[test]
fn brackets_and_quotes_may_go_on_at_the_margin() {
    let parsed = parse(YAML, "tools: [\n  \"a\",\n  \"b\"\n]\nprompt: \"one\ntwo\"\ntags: [\n  'c'\n]\n");
    assert_eq!(parsed.diagnostics, []);
    let skill = value(parsed);
    assert_eq!((&*skill.instructions, skill.declared_tools.unwrap().len()), ("one two", 2));
}

#[test]
fn input_past_a_limit_is_refused() {
    let aliases: String = (1..30).map(|n| format!("k{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    let chain: String = (1..99).map(|n| format!("k{n}: &a{n} [*a{}]\n", n - 1)).collect();
    for (text, code) in [
        (format!("k0: &a0 x\n{aliases}"), "yaml-aliases"),
        (format!("k0: &a0 x\n{chain}"), "too-deep"),
        (format!("a: {}", "[".repeat(100_000)), "too-deep"),
        (format!("a:\n{}x", "- ".repeat(100_000)), "too-deep"),
        ("tools: a\n".repeat(201), "too-large"),
        ("a: &a [*a]".to_owned(), "yaml-aliases"),
        ("#".repeat(MAX_FILE_BYTES as usize + 1), "too-large"),
    ] {
        assert_eq!(error(parse(YAML, &text)).code, code);
        assert_eq!(error(with_keys(&text)).code, code);
    }
    assert_eq!(
        error(parse(MARKDOWN, &format!("+++\na = {}\n+++\n", "[".repeat(100_000)))).code,
        "toml-syntax"
    );
}

#[test]
fn odd_cosmetic_keys_never_reject_a_skill() {
    let parsed = with_keys(
        "name: 2048\ndescription: [TODO]\ntemperature: warm\noutput_format: table\ntags: {a: b}\n\
         argument-hint: [room] # where\nrules:\n  - Style: brief\nrequires: [node]\ntemprature: 1",
    );
    assert_eq!(codes(&parsed.diagnostics), ["ignored-key", "ignored-key", "misspelt-key"]);
    let skill = value(parsed);
    assert_eq!(
        (&*skill.name, &*skill.description, skill.argument_hint.as_deref()),
        ("2048", "[TODO]", Some("[room]"))
    );
    assert_eq!(skill.rules, ["Style: brief"]);
    assert!(skill.extra.contains_key("requires"));
}

#[test]
fn the_path_and_the_body_fill_in_for_missing_keys() {
    let skill = value(parse(MARKDOWN, "# Title\n\n```sh\nls\n```\n\nChecks tyres\nand brakes.\n\nMore."));
    assert_eq!((&*skill.name, &*skill.description), ("folder", "Checks tyres and brakes."));
    assert_eq!(value(parse(YAML, "prompt: Hi.")).id, "stem");
    assert_eq!(value(with_keys("name: 🎉")).id, "folder");
}

#[test]
fn other_files_are_not_skills() {
    for name in ["README.md", ".#a.md", "a.yaml~", "a.yaml.swp", "._a.md", "a.txt"] {
        assert_eq!(SkillFile::of(Path::new(name)), None, "{name}");
    }
    assert_eq!(SkillFile::of(Path::new("a/Skill.MD")), Some(SkillFile::Directory));
    assert_eq!(parse("/skills/notes.md", "# Notes\n"), Parsed { value: None, diagnostics: vec![] });
    let workflow = parse(YAML, "name: CI\non: push\njobs: {}\n");
    assert_eq!((workflow.value, workflow.diagnostics[0].severity), (None, Severity::Info));
}

#[test]
fn ids_are_safe_and_a_broken_file_claims_its_own() {
    for (name, id) in [
        ("Tea/Coffee Rota", "tea-coffee-rota"),
        ("../a..b", "a-b"),
        ("v1.2_x", "v1.2_x"),
        ("包饺子", "包饺子"),
        ("Cafe\u{301}", "café"),
    ] {
        assert_eq!(slug(name), id);
    }
    for (path, text, id) in [
        (YAML, "tools: [\nName: \"Real One\" # why\n", "real-one"),
        (YAML, "model:\n  name: gpt\n[", "stem"),
        (MARKDOWN, "+++\nname = 'real'\n", "real"),
        (MARKDOWN, "---\ntools: [\n---\nname: body\n", "folder"),
    ] {
        assert_eq!(claimed_id(Path::new(path), text.as_bytes()), id);
    }
}

#[test]
fn strict_checks_follow_the_agent_skills_specification() {
    let strict = |keys: &str| check_strict(&value(with_keys(keys)));
    assert_eq!(
        strict("name: folder\ndescription: A\nlicense: MIT\nmetadata: {a: b}\nallowed-tools: Read"),
        []
    );
    for (keys, code, line) in [
        ("name: folder".to_owned(), "spec-key", 1),
        ("name: folder\ndescription: A\nversion: 1".to_owned(), "spec-key", 4),
        ("name: other\ndescription: A".to_owned(), "spec-name", 2),
        ("name: Fol--der\ndescription: A".to_owned(), "spec-name", 2),
        ("name: folder\ndescription: a: b".to_owned(), "spec-frontmatter", 3),
        ("name: folder\ndescription: A\nmetadata: {a: [b]}".to_owned(), "spec-value", 4),
        (format!("name: folder\ndescription: {}", "é".repeat(1025)), "spec-length", 3),
    ] {
        let found = strict(&keys);
        assert_eq!((codes(&found), found[0].line), (vec![code], Some(line)), "{keys}");
    }
}

#[test]
fn a_word_with_a_hash_stays_in_prose_and_patterns() {
    let text = "description: d\r\npersonality: You post\r\n  to #café daily\r\nrules:\r\n  - Usé #tags always\r\n  - Style: no #1\r\n  - Be brief # a note\r\n  - Be kind  #note\r\n\
        examples:\r\n  - close #12\r\ntrigger:\r\n  pattern: /post #news *\r\n  auto: false #never\r\n";
    let parsed = parse(YAML, text);
    assert_eq!(codes(&parsed.diagnostics), ["repaired"; 4]);
    let skill = value(parsed);
    assert_eq!(skill.rules, ["Usé #tags always", "Style: no #1", "Be brief", "Be kind"]);
    assert_eq!((&*skill.instructions, &*skill.examples[0]), ("You post to #café daily", "close #12"));
    assert_eq!((patterns(&skill), skill.auto), (vec!["/post #news *"], false));
    assert_eq!(codes(&with_keys("rules:\n  - #tags always\n  - Be brief").diagnostics), ["ignored-key"]);
}

#[test]
fn languages_named_by_a_sign_get_ids_of_their_own() {
    let ids = ["C", "C++", "C#", "C++17 Tips", "A+B", "No #1"].map(slug);
    assert_eq!(ids, ["c", "c-plus-plus", "c-sharp", "c-plus-plus17-tips", "a-b", "no-1"]);
}

#[test]
fn an_unquoted_fallback_is_told_to_take_quotes() {
    let error = error(parse(YAML, "personality: p\ntrigger: *\n"));
    assert!(error.line == Some(2) && error.message.contains("`*`"), "{error:?}");
    assert!(error.fix.unwrap().contains("trigger: \"*\""));
}

#[test]
fn a_skills_text_is_given_back_with_its_own_line_ends() {
    let unix = "---\nname: tide\n---\nLook\nit up.\n";
    let (windows, mixed) = (unix.replace('\n', "\r\n"), unix.replacen('\n', "\r\n", 2));
    for written in [unix, &windows, &mixed, &unix.replace('\n', "\r")] {
        let skill = value(parse(MARKDOWN, written));
        assert_eq!((&*skill.source.text(), &*skill.instructions), (written, "Look\nit up."));
    }
}
