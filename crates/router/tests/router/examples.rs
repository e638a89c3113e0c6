use skillwire_catalog::Skill;
use skillwire_protocol::{RoutingMiss, RoutingTests};
use skillwire_router::Notice;

use crate::support::*;

fn sky(examples: &[&str], counter_examples: &[&str]) -> Skill {
    Skill {
        examples: strings(examples),
        counter_examples: strings(counter_examples),
        ..skill("sky", "Gives the weather forecast")
    }
}

fn with(sky: Skill) -> Vec<Skill> {
    everyday().into_iter().chain([sky]).collect()
}

#[test]
fn an_example_does_not_pass_by_matching_itself() {
    let stray = "books zebra quilts";
    let skills =
        || with(sky(&["weather today", "/sky now", stray, stray], &["unpaid invoices", "weather forecast"]));
    for router in [lexical(skills()), Rig::indexed(None, skills()).router] {
        assert_eq!(first(&router, stray), "sky");
        let RoutingTests { passed, misses, .. } = router.test("sky").unwrap();
        let missed: Vec<_> = misses
            .iter()
            .map(|miss| (&*miss.message, miss.counter_example, miss.winner.as_deref()))
            .collect();
        let lost = (stray, false, Some("agent"));
        assert_eq!((passed, missed), (3, vec![lost, lost, ("weather forecast", true, Some("sky"))]));
        assert_eq!(router.test("chef"), None);
    }
}

#[test]
fn examples_draw_messages_and_counter_examples_turn_them_away() {
    let message = "rain rain abroad";
    assert_eq!(first(&Rig::indexed(None, everyday()).router, message), "sky");
    assert_eq!(
        first(
            &Rig::indexed(None, with(sky(&[], &["umbrella abroad, or rain"]))).router,
            "rain abroad rain travel"
        ),
        "agent"
    );
    let taught =
        Skill { examples: strings(&["umbrella forecast at the airport"]), ..skill("agent", "Books flights") };
    assert_eq!(first(&Rig::indexed(None, with(taught)).router, message), "agent");
}

#[test]
fn a_save_tests_the_skill_and_those_whose_examples_it_takes() {
    let mut rig = Rig::new(None, everyday());
    let tested =
        |rig: &Rig| rig.notice(|notice| if let Notice::Tested(tests) = notice { Some(tests) } else { None });
    rig.save(sky(&["umbrella shops"], &[]));
    assert_eq!(tested(&rig), RoutingTests { id: "sky".into(), passed: 1, misses: vec![] });

    rig.save(skill("rival", "Finds umbrella shops"));
    let miss = RoutingMiss {
        message: "umbrella shops".into(),
        counter_example: false,
        winner: Some("rival".into()),
        rank: Some(2),
    };
    assert_eq!(tested(&rig).misses, [miss]);

    rig.save(skill("rival", "Writes poems"));
    assert_eq!(tested(&rig).passed, 1);
    rig.save(sky(&[], &[]));
    assert_eq!(tested(&rig), RoutingTests { id: "sky".into(), passed: 0, misses: vec![] });
}
