use std::collections::BTreeSet;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::json;
use skillwire_catalog::{AllowList, Entry, ToolPolicy};
use skillwire_protocol::Tier;
use skillwire_tools::{Grant, GrantRequest, Rejection, Scope};

use crate::support::*;

const NAMES: &[&str] = &[
    "Read",
    "write_file",
    "filesystem",
    "web",
    "code_execution",
    "Bash",
    "Bash(git:*)",
    "Bash(git log:*)",
    "Bash(ls)",
    "Read(x)",
    "todo",
    "Task",
    "Skill",
    "ask_user",
    "create_skill",
    "read_skill_file",
    "*",
];
const COMMANDS: &[&str] = &["git log", "git push", "ls", "ls -l", "ls | cat"];

fn check<S: Strategy>(strategy: S, property: impl Fn(S::Value)) {
    let config =
        ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() };
    let passes = |value| {
        property(value);
        Ok(())
    };
    TestRunner::new(config).run(&strategy, passes).unwrap();
}

fn list(longest: usize) -> impl Strategy<Value = Vec<String>> {
    subsequence(NAMES, 0..=longest).prop_map(|names| strings(&names))
}

fn entry() -> impl Strategy<Value = Entry> {
    let plain = skill("");
    (prop::collection::vec(list(9), 0..2), list(1), prop_oneof![Just(Vec::new()), list(8)], any::<bool>())
        .prop_map(move |(allow, denied, requires, bundles_files)| {
            let allow =
                allow.into_iter().map(|tools| AllowList { key: "tools", tools, must_match: false }).collect();
            let mut entry = Entry { bundles_files, ..plain.clone() };
            Arc::make_mut(&mut entry.skill).policy = ToolPolicy { allow, denied, requires };
            entry
        })
}

/// Every tool and command that the grant dispatches.
fn dispatched(grant: &Grant, all: &[String]) -> BTreeSet<String> {
    let passes =
        |tool: &str, arguments| !matches!(prepare(grant, tool, arguments), Err(Rejection::Refused(_)));
    let tools = all.iter().filter(|tool| passes(tool, json!("not an object"))).cloned();
    let commands = COMMANDS.iter().filter(|command| passes("run_command", json!({ "command": command })));
    tools.chain(commands.map(|command| format!("$ {command}"))).collect()
}

#[test]
fn no_sequence_of_activations_or_hand_offs_gains_anything_and_shown_is_dispatched() {
    let fixture = Fixture::new();
    let tiers = select(&[Tier::Restricted, Tier::Supervised, Tier::Autonomous][..]);
    let steps = prop::collection::vec((entry(), any::<bool>()), 0..5);
    check(
        (tiers, list(2), prop::option::of(list(12)), prop::option::of(list(12)), steps),
        |(tier, disabled, agent, stage, steps)| {
            let config = skillwire_tools::ToolsConfig { disabled, ..Default::default() };
            let set =
                skillwire_tools::Toolset::offline(config, fixture.places.clone(), host_tools()).unwrap();
            let all: Vec<String> = set.infos().into_iter().map(|info| info.name).collect();
            let scope = stage.as_deref().map_or(Scope::Chat, |tools| Scope::Stage { tools: Some(tools) });
            let request = GrantRequest {
                tier,
                agent_tools: agent.as_deref(),
                scope,
                host: &["delegate"],
                ..Default::default()
            };
            let mut grant = set.grant(&request).unwrap();

            for (entry, hands_off) in &steps {
                // The worker asks for all that it can, as a faulty caller might.
                let greedy = GrantRequest {
                    tier: Tier::Autonomous,
                    skill: Some(entry),
                    host: &["delegate", "activate_skill"],
                    ..Default::default()
                };
                let next =
                    if *hands_off { set.grant(&greedy).unwrap().within(&grant) } else { grant.narrow(entry) };
                let (before, after) = (dispatched(&grant, &all), dispatched(&next, &all));
                assert!(
                    after.difference(&before).all(|gained| gained == "read_skill_file"),
                    "{before:?} to {after:?}"
                );

                let shown: BTreeSet<String> = next.specs().iter().map(|spec| spec.name.clone()).collect();
                assert_eq!(shown, after.into_iter().filter(|name| !name.starts_with('$')).collect());
                let withheld: Vec<String> =
                    next.withheld().into_iter().flat_map(|group| group.tools).collect();
                assert_eq!(withheld.len() + shown.len(), all.len());
                assert!(
                    set.infos()
                        .iter()
                        .all(|info| info.unavailable.is_none() || withheld.contains(&info.name))
                );
                assert!(tier != Tier::Restricted || !next.has_effects());
                if let Ok(call) = prepare(&next, "write_file", json!({ "path": "a", "content": "" })) {
                    assert_eq!(call.approval(&Default::default()).is_some(), tier == Tier::Supervised);
                }
                assert_eq!(next.keep(&next.names()).names(), next.names());
                assert!(next.keep(&[]).names().is_empty());
                grant = next;
            }
        },
    );
}

#[cfg(target_os = "linux")]
#[test]
fn any_text_is_safe_as_a_name_or_a_command() {
    let set = Fixture::new().toolset();
    let git = grant_of(&set, Some(&skill("allowed-tools: Bash(git:*)")));
    let text = r#"(git|mcp|Bash|ls|é|[ _:/*()'"\\$`;|&\n#]){0,10}"#;
    check((text, text), |(name, command)| {
        let listed = [name.clone()];
        let grant = set.grant(&GrantRequest { agent_tools: Some(&listed), ..Default::default() }).unwrap();
        assert!(grant.names().is_empty() || set.missing(&listed).is_empty());
        assert!(grant.prepare(&name, &command).is_err());
        if prepare(&git, "run_command", json!({ "command": command })).is_ok() {
            assert_eq!(shlex::split(&command).unwrap()[0], "git");
        }
    });
}
