use std::path::Path;

use skillwire_catalog::*;

use crate::support::*;

#[test]
fn edges_and_references_become_indices() {
    let pipeline = value(stages(
        "demo",
        &[
            "id: last, join: text, after: [sort.big, sort.otherwise, sort.big], input: '{{first.a}} {{message}}'",
            "id: first, skill: planner, schema: {type: object}",
            "id: sort, after: [first], branch: {cases: [{label: big, when: {contains: x}}]}",
        ],
    ));
    assert_eq!((&*pipeline.id, &pipeline.order), ("demo", &vec![1, 2, 0]));
    assert_eq!(pipeline.nodes[0].incoming[0], Edge { from: 2, port: Some("big".into()) });
    assert_eq!((&pipeline.nodes[2].followers, &pipeline.nodes[0].references), (&vec![0, 0], &vec![1]));
    assert!(pipeline.nodes[1].line == Some(3) && pipeline.nodes[1].schema.is_some());
    assert_eq!(action(&pipeline.file.stages[1]), Some(Action::Skill("planner")));
    assert_eq!(value(build_pipeline(&pipeline.path, pipeline.file.clone())).order, pipeline.order);
}

#[test]
fn a_bad_stage_is_named_with_its_line() {
    for (keys, code) in [
        ("skill: s, after: [b]", "cycle"),
        ("skill: s, after: [nobody]", "unknown-stage"),
        ("skill: s, after: [a.rejected]", "unknown-way-out"),
        ("skill: s, input: '{{a}}'", "bad-reference"),
        ("tool: t, args: {x: ['{{item}}']}", "bad-reference"),
        ("skill: s, schema: {type: 7}", "invalid-schema"),
        ("after: [a]", "invalid-stage"),
        ("skill: s, tool: t", "invalid-stage"),
        ("skill: ''", "invalid-stage"),
        ("skill: s, args: {}", "invalid-stage"),
        ("join: text, for_each: {}", "invalid-stage"),
        ("skill: s, loop: {max: 0}", "invalid-stage"),
        ("skill: s, for_each: {concurrency: 65}", "invalid-stage"),
        ("skill: s, timeout: .nan", "invalid-stage"),
        ("from: any, after: [a]", "invalid-stage"),
        ("branch: {cases: [{label: x}]}", "invalid-stage"),
        ("branch: {ask: q, cases: [{label: x}, {label: X}]}", "invalid-stage"),
        ("skill: s, afer: [a]", "unknown-key"),
        ("skill: s, loop: {}", "missing-key"),
    ] {
        let error = error(stages("p", &["id: a, skill: s", &format!("id: b, {keys}")]));
        assert_eq!((&*error.code, error.line, error.stage.as_deref()), (code, Some(3), Some("b")), "{keys}");
    }
    for (id, code) in [
        ("a", "duplicate-stage"),
        ("x.y", "invalid-id"),
        ("x/y", "invalid-id"),
        ("'{x}'", "invalid-id"),
        ("''", "invalid-id"),
    ] {
        assert_eq!(error(stages("p", &["id: a, skill: s", &format!("id: {id}, skill: s")])).code, code);
    }
    assert_eq!(error(parse_pipeline(Path::new("/p.yaml"), b"")).code, "no-stages");
}

#[test]
fn a_cycle_is_spelt_out() {
    let lines = [
        "id: z, skill: s, after: [c]",
        "id: a, skill: s, after: [c]",
        "id: b, skill: s, after: [a]",
        "id: c, skill: s, after: [b]",
    ];
    assert!(error(stages("p", &lines)).message.ends_with("c → a → b → c"));
}

#[test]
fn a_stage_may_have_a_built_in_name_until_a_template_could_mean_both() {
    let uses = |id: &str, keys: &str| {
        stages(
            "p",
            &[
                &format!("id: {id}, from: any"),
                &format!("id: b, skill: s, after: [{id}], input: '{{{{{id}}}}}', {keys}"),
            ],
        )
    };
    assert_eq!(uses("input", "").diagnostics, []);
    assert_eq!(value(uses("item", "")).nodes[1].references, [0]);
    assert_eq!(error(uses("item", "for_each: {}")).code, "bad-reference");
    assert_eq!(error(uses("message", "")).code, "bad-reference");
}

#[test]
fn the_largest_pipeline_loads_and_a_larger_one_is_refused() {
    let chain = |count: usize| {
        let rest = (1..count)
            .map(|n| format!("id: s{n}, skill: s, after: [s{}], input: '{{{{s{}}}}}'", n - 1, n / 2));
        let lines: Vec<String> = ["id: s0, skill: s".to_owned()].into_iter().chain(rest).collect();
        stages("p", &lines.iter().map(String::as_str).collect::<Vec<_>>())
    };
    assert_eq!(value(chain(MAX_STAGES)).nodes[4999].references, [2499]);
    assert_eq!(error(chain(MAX_STAGES + 1)).code, "too-large");
}

#[test]
fn lists_need_no_brackets_and_a_text_cut_at_a_hash_is_reported() {
    let text = "stages:\n  - { id: a, skill: a }\n  - id: b\n    skill: b\n    after: a\n    tools: Read, Grep\n    input: Post to #news\ndescription: For #news\n";
    let parsed = parse_pipeline(Path::new("/p.yaml"), text.as_bytes());
    assert_eq!((codes(&parsed.diagnostics), parsed.diagnostics[0].line), (vec!["cut-text"], Some(8)));
    let pipeline = value(parsed);
    assert_eq!(pipeline.nodes[1].cut_text.as_deref(), Some("input"));
    assert_eq!(pipeline.nodes[0].followers, [1]);
    assert_eq!(pipeline.file.stages[1].tools.as_ref().unwrap(), &["Read", "Grep"]);
}
