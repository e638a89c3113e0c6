use std::sync::Arc;

use skillwire_catalog::*;
use skillwire_protocol::{MissingTool, Stage};

use crate::support::*;

fn facts(stage: &Stage) -> StageFacts {
    let name = stage.skill.as_deref().unwrap_or_default();
    let missing =
        stage.tool.iter().map(|name| MissingTool { name: name.clone(), reason: "Connect it.".into() });
    StageFacts {
        reads_web: name.contains("web"),
        has_effects: name.contains("write"),
        missing_tools: missing.collect(),
        tool: stage.tool.clone(),
    }
}

/// `STAGE:CODE` for each diagnostic of a pipeline called `main`.
fn check(main: &[&str], others: &[(&str, &[&str])]) -> Vec<String> {
    let mut catalog = Catalog::default();
    for id in ["web", "write", "web-write", "think", "off"] {
        let skill = Arc::new(value(with_keys(&format!("name: {id}"))));
        let entry = Entry { enabled: id != "off", ..Entry::new(skill) };
        catalog.skills.insert(id.into(), entry);
    }
    for (id, lines) in others {
        let entry = PipelineEntry { pipeline: Arc::new(value(stages(id, lines))), disk_hash: String::new() };
        catalog.pipelines.insert((*id).into(), entry);
    }
    let found = check_pipeline(&value(stages("main", main)), &catalog, &facts);
    assert!(found.iter().all(|diagnostic| diagnostic.line.is_some() && diagnostic.fix.is_some()));
    found.into_iter().map(|diagnostic| format!("{}:{}", diagnostic.stage.unwrap(), diagnostic.code)).collect()
}

#[test]
fn what_is_missing_is_marked_on_its_stage() {
    let lines = [
        "id: a, skill: gone",
        "id: b, skill: off",
        "id: c, tool: t",
        "id: d, pipeline: gone",
        "id: e, skill: Think",
    ];
    assert_eq!(
        check(&lines, &[]),
        ["a:missing-skill", "b:disabled-skill", "c:missing-tool", "d:missing-pipeline"]
    );
}

#[test]
fn stages_that_nothing_leads_to_are_marked() {
    let lines = [
        "id: in, from: any",
        "id: b, after: [in], branch: {cases: [{label: x, when: {equals: a}}, {label: y, when: {equals: A}}]}",
        "id: live, skill: think, after: [b.x, b.y]",
        "id: dead, skill: think, after: [b.y]",
        "id: loose, skill: think",
    ];
    assert_eq!(check(&lines, &[]), ["dead:unreachable", "loose:unreachable"]);
}

#[test]
fn an_unwired_stage_and_all_that_only_it_leads_to_are_reported() {
    let lines = [
        "id: first, skill: think, after: []",
        "id: off, skill: think, unwired: true",
        "id: behind, skill: think, after: [off]",
        "id: both, skill: think, after: [off, first]",
    ];
    assert_eq!(check(&lines, &[]), ["off:unwired", "behind:unreachable"]);
}

#[test]
fn web_text_needs_an_approval_before_effects() {
    let ending = |keys: &str| {
        let last = format!("id: z, {keys}");
        check(
            &[
                "id: a, skill: web",
                "id: b, skill: think, after: [a]",
                "id: ok, approval: Fine, after: [b]",
                &last,
            ],
            &[],
        )
    };
    assert!(ending("skill: write, after: [ok], input: '{{ok}} {{message}}'").is_empty());
    assert!(ending("skill: write").is_empty());
    assert_eq!(ending("skill: write, after: [b]"), ["z:untrusted-path"]);
    assert_eq!(ending("skill: write, after: [ok, a]"), ["z:untrusted-path"]);
    assert_eq!(ending("skill: write, after: [ok.rejected]"), ["z:untrusted-path"]);
    assert_eq!(ending("skill: write, after: [ok], input: '{{a}}'"), ["z:untrusted-template"]);
    assert_eq!(ending("skill: web-write"), ["z:untrusted-stage"]);
}

#[test]
fn web_text_is_followed_into_and_out_of_sub_pipelines() {
    let others: &[(&str, &[&str])] = &[
        ("reads", &["id: a, skill: web", "id: b, skill: think, after: [a.error]"]),
        ("writes", &["id: a, skill: write"]),
        ("passes", &["id: a, skill: think"]),
        ("guards", &["id: a, approval: Fine", "id: b, skill: write, after: [a]"]),
        ("leaks", &["id: a, approval: Fine", "id: b, skill: write, after: [a], input: '{{message}}'"]),
    ];
    let through = |middle: &str| {
        let middle = format!("id: b, pipeline: {middle}, after: [a]");
        check(&["id: a, pipeline: reads", &middle, "id: c, pipeline: writes, after: [b]"], others)
    };
    assert_eq!(through("passes"), ["c:untrusted-path"]);
    assert_eq!(through("leaks"), ["b:untrusted-path", "c:untrusted-path"]);
    assert!(through("guards").is_empty());
}

#[test]
fn recursion_and_deep_nesting_are_errors() {
    assert_eq!(
        check(&["id: a, pipeline: other"], &[("other", &["id: b, pipeline: main"])]),
        ["a:recursive-pipeline"]
    );
    let nested = |depth: usize| {
        let step = |n: usize| {
            if n == depth { "id: a, skill: think".into() } else { format!("id: a, pipeline: p{}", n + 1) }
        };
        let texts: Vec<(String, String)> = (2..=depth).map(|n| (format!("p{n}"), step(n))).collect();
        let lines: Vec<[&str; 1]> = texts.iter().map(|(_, line)| [line.as_str()]).collect();
        let others: Vec<(&str, &[&str])> =
            texts.iter().zip(&lines).map(|((id, _), line)| (id.as_str(), &line[..])).collect();
        check(&[&step(1)], &others)
    };
    assert!(nested(MAX_NESTING).is_empty());
    assert_eq!(nested(MAX_NESTING + 1), ["a:too-deep"]);
}
