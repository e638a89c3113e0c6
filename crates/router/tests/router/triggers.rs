use std::sync::Arc;

use proptest::prelude::*;
use skillwire_catalog::{Catalog, Command, Pipeline, PipelineEntry, Skill, Skills, Trigger};
use skillwire_router::{Builtin, Explicit, Triggers};

use crate::support::{catalog, seeded, skill, strings};

fn triggered(id: &str, pattern: &str, priority: i64, exact: bool) -> Skill {
    Skill { triggers: vec![Trigger { pattern: pattern.into(), priority, exact }], ..skill(id, "") }
}

fn on(id: &str, pattern: &str) -> Skill {
    triggered(id, pattern, 0, false)
}

fn triggers(catalog: &Catalog) -> Triggers {
    Triggers::default().updated(&Skills::new(), &catalog.skills)
}

fn resolve(catalog: &Catalog, message: &str) -> Option<Explicit> {
    triggers(catalog).resolve(catalog, &catalog.skills, &|_| true, message)
}

/// `id|arguments`, or nothing.
fn fires(catalog: &Catalog, message: &str) -> String {
    match resolve(catalog, message) {
        Some(Explicit::Skill { id, arguments, .. } | Explicit::Pipeline { id, arguments, .. }) => {
            format!("{id}|{arguments}")
        }
        Some(other) => format!("{other:?}"),
        None => String::new(),
    }
}

#[test]
fn a_command_is_followed_by_a_space_a_newline_or_nothing() {
    let catalog = catalog([on("planner", "/plan *"), on("daily-digest", "/digest"), on("İz", "/İz *")]);
    for (message, expected) in [
        ("/plan a Trip", "planner|a Trip"),
        ("/plan", "planner|"),
        ("  !PLAN\n one\n  two ", "planner|one\n  two"),
        ("/plan@Skill_bot now", "planner|now"),
        ("/plan\u{3000}旅行", "planner|旅行"),
        ("/Planner it", "planner|it"),
        ("/digest today", "daily-digest|today"),
        ("/daily_digest", "daily-digest|"),
        ("/İZ Ünal", "İz|Ünal"),
        ("/planet", ""),
        ("/plan/b", ""),
        ("please /plan it", ""),
        ("/", ""),
    ] {
        assert_eq!(fires(&catalog, message), expected, "{message:?}");
    }
}

#[test]
fn named_gaps_capture_what_was_typed() {
    let catalog = catalog([on("translator", "translate {text} into {Language}")]);
    let Some(Explicit::Skill { captures, .. }) = resolve(&catalog, "Translate Good  day INTO Old Norse")
    else {
        panic!()
    };
    assert_eq!(captures, [("text".into(), "Good  day".into()), ("Language".into(), "Old Norse".into())]);
    assert_eq!(fires(&catalog, "translate this into"), "");
}

#[test]
fn priority_wins_then_the_longer_literal_and_exact_allows_nothing_more() {
    let catalog = catalog([
        on("short", "/ship *"),
        on("long", "/ship docs *"),
        triggered("urgent", "* asap", 5, false),
        triggered("status", "/ship status", 0, true),
    ]);
    assert_eq!(fires(&catalog, "/ship docs now"), "long|now");
    assert_eq!(fires(&catalog, "/ship docs asap"), "urgent|/ship docs asap");
    assert_eq!(fires(&catalog, "/ship Status"), "status|");
    assert_eq!(fires(&catalog, "/ship status page"), "short|status page");
}

#[test]
fn built_ins_come_before_user_commands_and_those_before_skills() {
    let mut catalog = catalog([skill("help", ""), skill("deploy", "")]);
    for name in ["help", "deploy"] {
        catalog.commands.insert(name.into(), Arc::new(Command::default()));
    }
    let mut pipeline = Pipeline::default();
    pipeline.file.trigger = Some("/ship *".into());
    catalog
        .pipelines
        .insert("ship".into(), PipelineEntry { pipeline: Arc::new(pipeline), disk_hash: String::new() });
    for (message, builtin) in [
        ("/HELP", Builtin::Help),
        ("!skill list", Builtin::Skills { filter: String::new() }),
        ("/skill Coder fix it", Builtin::Pin { name: "Coder".into(), rest: "fix it".into() }),
        ("/session --new", Builtin::NewSession),
        ("/session", Builtin::Usage { command: "/session --new" }),
    ] {
        assert_eq!(resolve(&catalog, message), Some(Explicit::Builtin(builtin)));
    }
    assert!(
        matches!(resolve(&catalog, "/deploy Prod"), Some(Explicit::Command { arguments, .. }) if arguments == "Prod")
    );
    assert_eq!(fires(&catalog, "!ship it"), "ship|it");
}

#[test]
fn a_usable_skill_beats_a_disabled_one_and_a_users_own_beats_a_bundled_one() {
    let fallback = |id| Skill { fallback: true, ..skill(id, "") };
    let mut catalog = catalog([
        triggered("a", "/go *", 9, false),
        on("b", "/go *"),
        on("c", "/go *"),
        fallback("general"),
        fallback("mine"),
    ]);
    catalog.skills["a"].enabled = false;
    catalog.skills["b"].bundled = true;
    catalog.skills["general"].bundled = true;
    assert_eq!(fires(&catalog, "/go"), "c|");
    assert_eq!(fires(&catalog, "/a"), "a|");
    assert_eq!(triggers(&catalog).fallbacks().collect::<Vec<_>>(), ["mine", "general"]);
}

#[test]
fn an_edit_replaces_the_old_trigger() {
    let (before, after) = (catalog([on("a", "/old")]), catalog([on("a", "/new")]));
    let triggers = triggers(&before).updated(&before.skills, &after.skills);
    assert_eq!(triggers.resolve(&after, &after.skills, &|_| true, "/old"), None);
    assert!(triggers.resolve(&after, &after.skills, &|_| true, "/new").is_some());
}

#[test]
fn hand_offs_are_the_skills_that_the_file_names() {
    let boss = Skill {
        instructions: "Use `/plan` and then /code. See /usr/bin, </usr>, a/usr and /boss or /nothing.".into(),
        delegates: strings(&["Deep Research", "missing"]),
        ..skill("boss", "")
    };
    let others = [
        on("planner", "/plan *"),
        on("coder", "/code *"),
        on("any", "/*"),
        skill("usr", ""),
        skill("deep-research", ""),
    ];
    let catalog = catalog(others.into_iter().chain([boss.clone()]));
    assert_eq!(triggers(&catalog).hand_offs(&catalog.skills, &boss), ["deep-research", "planner", "coder"]);
}

#[test]
fn many_wildcards_do_not_backtrack() {
    let catalog = catalog([on("slow", &format!("{}b", "*a".repeat(200)))]);
    assert_eq!(fires(&catalog, &"a".repeat(50_000)), "");
}

/// Glob matching by its definition.
fn glob(pattern: &[u8], text: &[u8]) -> bool {
    match pattern.split_first() {
        None => text.is_empty(),
        Some((b'*', rest)) => (0..=text.len()).any(|skip| glob(rest, &text[skip..])),
        Some((letter, rest)) => text.first() == Some(letter) && glob(rest, &text[1..]),
    }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn the_winner_is_the_best_of_all_patterns_that_match(patterns in prop::collection::vec("[ab*]{1,5}", 1..8), message in "[ab]{1,7}") {
        let catalog = catalog((0..).zip(&patterns).map(|(n, pattern)| triggered(&format!("s{n}"), pattern, n, true)));
        let expected = patterns.iter().rposition(|pattern| glob(pattern.as_bytes(), message.as_bytes()));
        let fired = fires(&catalog, &message);
        prop_assert_eq!(fired.split_once('|').map(|(id, _)| id.to_owned()), expected.map(|n| format!("s{n}")));
    }

    #[test]
    fn arguments_are_always_text_of_the_message(pattern in "[/!*{}@ aİß界]{0,6}", message in "[/!@ \naİẞ界]{0,9}") {
        if let Some(Explicit::Skill { arguments, captures, .. }) = resolve(&catalog([on("a", &pattern)]), &message) {
            prop_assert!(message.contains(&arguments) && captures.iter().all(|(_, text)| message.contains(text)));
        }
    }
}

#[test]
fn a_mention_does_not_open_a_skill_that_only_the_user_may_start() {
    let mut boss = Skill { instructions: "Use /quiet. Never run /deploy.".into(), ..skill("boss", "") };
    let deploy = Skill { auto: false, user_only: true, ..skill("deploy", "") };
    let catalog = catalog([deploy, Skill { auto: false, ..skill("quiet", "") }]);
    assert_eq!(triggers(&catalog).hand_offs(&catalog.skills, &boss), ["quiet"]);
    boss.delegates = strings(&["deploy"]);
    assert_eq!(triggers(&catalog).hand_offs(&catalog.skills, &boss), ["deploy", "quiet"]);
}

#[test]
fn a_name_with_a_sign_works_as_a_command() {
    let catalog = catalog(["c", "c-plus-plus", "c-sharp"].map(|id| skill(id, "")));
    for (message, wanted) in [("/C++ x", "c-plus-plus"), ("/c# x", "c-sharp"), ("/c x", "c")] {
        let found = triggers(&catalog).resolve(&catalog, &catalog.skills, &|_| true, message);
        assert!(
            matches!(&found, Some(skillwire_router::Explicit::Skill { id, .. }) if id == wanted),
            "{found:?}"
        );
    }
}
