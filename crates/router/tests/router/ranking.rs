use std::sync::Arc;

use proptest::prelude::*;
use skillwire_catalog::Skill;
use skillwire_router::{Query, Turn};

use crate::support::*;

#[test]
fn every_field_is_searched_and_the_description_outweighs_the_body() {
    let router = lexical(fillers(30).chain([
        skill("tide-tables", "Looks things up"),
        skill("described", "Reconciles café invoices"),
        Skill { tags: strings(&["kubernetes"]), ..skill("tagged", "") },
        Skill { hints: strings(&["when gardening"]), ..skill("hinted", "") },
        Skill { examples: strings(&["tune my ukulele"]), ..skill("shown", "") },
        Skill {
            instructions: format!("{} zorblax invoices", "Step. ".repeat(5000)).as_str().into(),
            ..skill("long", "")
        },
    ]));
    for (message, id) in [
        ("Tides?", "tide-tables"),
        ("an INVOICE", "described"),
        ("cafe", "described"),
        ("kuberentes or kubernetis", "tagged"),
        ("my garden", "hinted"),
        ("ｕｋｕｌｅｌｅ", "shown"),
        ("restart zorblax", "long"),
        ("what is the", ""),
    ] {
        assert_eq!(first(&router, message), id, "{message}");
    }
    let candidate = &router.rank(&Query::new("Reconcile my invoices today"), 1)[0];
    assert_eq!(
        (&candidate.words, &*candidate.reason),
        (&strings(&["reconcile", "invoices"]), "shares the words: reconcile, invoices")
    );
}

#[test]
fn text_without_spaces_is_found() {
    let skills = || {
        [
            skill("zh", "查询天气预报和空气质量"),
            skill("ja", "会議の議事録を要約する"),
            skill("th", "แปลเอกสารเป็นภาษาไทย"),
        ]
    };
    for router in [lexical(skills()), Rig::indexed(None, skills().into_iter().chain(everyday())).router] {
        assert_eq!(first(&router, "明天北京天气怎么样"), "zh");
        assert_eq!(first(&router, "このPDFの議事録をまとめて"), "ja");
        assert_eq!(first(&router, "ช่วยแปลเอกสารนี้"), "th");
    }
}

#[test]
fn the_encoder_finds_a_paraphrase_and_a_telling_word_in_a_body_still_counts() {
    let tool = Skill { instructions: "Run zorblax.".into(), ..skill("ops", "Handles chores") };
    let skills = || everyday().into_iter().chain(fillers(300)).chain([tool.clone()]);
    assert_eq!(first(&lexical(skills()), "need an umbrella?"), "");
    let router = Rig::indexed(None, skills()).router;
    assert_eq!(first(&router, "need an umbrella?"), "sky");
    assert!(ids(&router, &Query::new("zorblax")).contains(&"ops".into()));
    assert_eq!(ids(&router, &Query::new("hungry at the airport"))[..2].iter().min().unwrap(), "agent");
    assert_eq!(
        first(&router, &format!("{} so, umbrella?", "blah ".repeat(100_000).replace("blah", "-"))),
        "sky"
    );

    assert_eq!(first(&router, "handles umbrella"), "sky", "a crowd of near copies must not win by its size");

    let all = router.rank(&Query::new("so hungry"), usize::MAX);
    assert!(all.len() == 305 && all.is_sorted_by(|a, b| a.score >= b.score));
    assert_eq!(router.standing(&Query::new("so hungry"), &all[299].id), Some((300, all[299].clone())));
    assert_eq!(router.confident(&Query::new("so hungry")).unwrap().id, "chef");
    assert_eq!(router.confident(&Query::new("good morning everyone")), None);
}

#[test]
fn a_follow_up_stays_with_its_skill_and_a_new_subject_leaves() {
    let skills = || everyday().into_iter().chain([skill("diary", "Lists what is planned in March")]);
    for router in [lexical(skills()), Rig::indexed(None, skills()).router] {
        let after = |skills: &[&str], message: &str| {
            let recent = [Turn { message: "Chase February's invoices".into(), skills: strings(skills) }];
            ids(&router, &Query { recent: &recent, ..Query::new(message) }).remove(0)
        };
        assert_eq!(first(&router, "now do the same for March"), "diary");
        assert_eq!(after(&["ledger"], "now do the same for March"), "ledger");
        assert_eq!(after(&["ledger"], "三月も同じように"), "ledger");
        assert_eq!(after(&[], "now do the same for March"), "ledger");
        assert_eq!(after(&["ledger"], "Now give me the weather forecast"), "sky");
    }
}

#[test]
fn skills_that_the_model_may_not_choose_are_not_ranked() {
    let like = |id| skill(id, "Books flights");
    let mut catalog = catalog([
        like("open"),
        like("off"),
        like("blocked"),
        Skill { auto: false, ..like("manual") },
        Skill { ambient: true, ..like("always") },
        Skill { fallback: true, ..like("general") },
    ]);
    catalog.skills["off"].enabled = false;
    catalog
        .agents
        .insert("ops".into(), catalog.skills.update("open".into(), entry(skill("open", "Restarts servers"))));
    let router = lexical([]);
    router.update(Arc::new(catalog));
    assert_eq!(
        ids(&router, &Query { usable: &|entry| entry.skill.id != "blocked", ..Query::new("flights") }),
        ["open"]
    );
    assert_eq!(ids(&router, &Query { agent: "ops", ..Query::new("flights") }), ["blocked"]);
    assert_eq!(ids(&router, &Query { agent: "ops", ..Query::new("servers") }), ["open"]);
    assert_eq!(first(&router, "servers"), "");
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn an_edited_index_ranks_like_a_new_one(edits in prop::collection::vec((0..6, prop::option::of("((rain|bills|cat|dog|天气) ){1,4}")), 1..20)) {
        let (edited, mut catalog) = (lexical([]), catalog([]));
        for (id, text) in edits {
            let id = format!("s{id}");
            let version = text.map(|text| entry(Skill { instructions: text.as_str().into(), ..skill(&id, &text) }));
            catalog.skills = catalog.skills.alter(|_| version, id);
            edited.update(Arc::new(catalog.clone()));
            edited.rank(&Query::new("cat"), 1);
        }
        let fresh = lexical([]);
        fresh.update(Arc::new(catalog));
        let query = Query::new("rain cat 天气");
        prop_assert_eq!(edited.rank(&query, 10), fresh.rank(&query, 10));
    }

    #[test]
    fn any_text_gives_finite_scores(description in "\\PC{0,40}", example in "\\PC{0,9}", message in "\\PC{0,40}") {
        let odd = Skill { examples: vec![example.clone(), example], ..skill("odd", &description) };
        let router = Rig::indexed(None, [odd, skill("empty", "")]).router;
        prop_assert!(router.rank(&Query::new(&message), 5).iter().all(|candidate| candidate.score.is_finite()));
        prop_assert!(router.test("odd").is_some() && router.outage().is_none());
    }
}
