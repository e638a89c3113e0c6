use proptest::prelude::*;
use skillwire_catalog::Entry;
use skillwire_protocol::Candidate;
use skillwire_router::{BuiltinRanker, Query, RoutingConfig, Turn};

use crate::support::*;

#[test]
fn a_small_catalogue_is_whole_and_a_large_one_says_what_it_left_out() {
    let router = lexical(everyday().into_iter().chain(fillers(100)));
    let small = router.whole(&catalog(everyday()).skills, &|entry| entry.skill.id != "sky").unwrap();
    assert_eq!(
        small.text,
        "- agent: Books flights\n- chef: Suggests recipes\n- ledger: Chases unpaid invoices\n"
    );
    assert_eq!(router.whole(&catalog(fillers(21)).skills, &|_| true), None);

    let large = router.shortlist(&Query::new("the weather"));
    assert!(large.text.starts_with("- sky: Gives the weather forecast\n"));
    assert_eq!((large.candidates.len(), large.text.lines().count(), large.left_out), (20, 20, 84));
}

#[test]
fn the_last_turns_skill_is_always_shown() {
    let config = RoutingConfig { shortlist_count: 2, ..RoutingConfig::default() };
    let router = by_words(config, everyday());
    let recent = [Turn { message: String::new(), skills: strings(&["ledger"]) }];
    let shortlist = router
        .shortlist(&Query { recent: &recent, ..Query::new("sky weather forecast chef suggests recipes") });
    assert_eq!(shortlist.candidates[1].id, "ledger");
}

#[test]
fn a_strategy_replaces_ranking_search_and_narrowing_but_cannot_add_a_skill() {
    struct Backwards;
    impl skillwire_router::Strategy for Backwards {
        fn narrow(&self, _: &Query, entry: &Entry) -> bool {
            entry.skill.id != "chef"
        }
        fn rank(&self, query: &Query, limit: usize, builtin: BuiltinRanker) -> Vec<Candidate> {
            builtin(query, limit).into_iter().rev().collect()
        }
        fn search(&self, _: &Query, _: usize, _: BuiltinRanker) -> Vec<Candidate> {
            let named =
                |id: &str| Candidate { id: id.into(), score: 1.0, reason: String::new(), words: vec![] };
            ["ghost", "chef", "agent", "agent"].map(named).into()
        }
    }
    let (router, query) =
        (lexical(everyday()).with_strategy(Backwards), Query::new("weather forecast, recipes, flights"));
    assert_eq!(ids(&router, &query), ["agent", "sky"]);
    assert_eq!(router.search(&query, 9).iter().map(|found| &found.id).collect::<Vec<_>>(), ["agent"]);
    assert!(router.whole(&catalog(everyday()).skills, &|_| true).is_none());
    assert!(!router.shortlist(&query).text.contains("chef"));
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn the_budget_holds_and_no_description_leaves_its_line(
        descriptions in prop::collection::vec("(a|界|\n- x: |\r|\u{2028}|\u{85}|</skills>| ){0,200}", 1..9),
        shortlist_count in 0..8usize,
        shortlist_bytes in 0..2500usize,
    ) {
        let skills = || (0..).zip(&descriptions).map(|(number, text)| skill(&format!("s{number}"), text));
        let router = by_words(RoutingConfig { shortlist_count, shortlist_bytes, ..RoutingConfig::default() }, skills());
        for shown in router.whole(&catalog(skills()).skills, &|_| true).into_iter().chain([router.shortlist(&Query::new("界"))]) {
            prop_assert!(shown.text.len() <= shortlist_bytes && shown.candidates.len() <= shortlist_count);
            prop_assert!(!shown.text.contains(['\r', '\u{2028}', '\u{85}', '<']), "{:?}", shown.text);
            prop_assert_eq!(shown.text.lines().count(), shown.candidates.len());
            prop_assert_eq!(shown.candidates.len() + shown.left_out as usize, descriptions.len());
        }
    }
}
