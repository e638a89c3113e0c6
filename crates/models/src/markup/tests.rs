use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;
use skillwire_protocol::ToolSpec;

use super::*;

/// The reply, and the text that was streamed, when the text arrives in pieces of this many characters.
fn separate(text: &str, piece: usize, omits_opening_tag: bool) -> (Reply, String) {
    let properties =
        json!({ "path": { "type": "string" }, "limit": { "type": "integer" }, "all": { "type": "boolean" } });
    let parameters = json!({ "properties": properties });
    let tools = [Arc::new(ToolSpec { name: "read".into(), description: String::new(), parameters })];
    let mut streamed = String::new();
    let mut on_text = |text: &str| streamed.push_str(text);
    let mut separator = Separator::new(&mut on_text, omits_opening_tag);
    for piece in text.chars().collect::<Vec<_>>().chunks(piece) {
        separator.push(&String::from_iter(piece));
    }
    let mut reply = Reply { text: text.to_owned(), ..Reply::default() };
    separator.finish(&mut reply, &ChatRequest { tools: &tools, ..ChatRequest::default() });
    (reply, streamed)
}

fn calls(reply: &Reply) -> Vec<String> {
    reply.calls.iter().map(|call| format!("{} {}", call.name, call.arguments)).collect()
}

#[test]
fn reasoning_is_neither_streamed_nor_kept() {
    for (text, answer) in [
        ("<think>A question? No.</think> bug", "bug"),
        ("\n<think>\n```json\n{\"n\":0}\n```\n</think>\n\n{\"n\":1}", "{\"n\":1}"),
        ("<think>a</think><think><tool_call>b</think>c\n", "c\n"),
        ("◁think▷語◁/think▷語", "語"),
        ("<|channel|>analysis<|message|>hm<|end|><|start|>assistant<|channel|>final<|message|>real", "real"),
        ("<think>never closed", ""),
    ] {
        let (reply, streamed) = separate(text, 1, false);
        assert_eq!((&*reply.text, &*streamed, reply.calls.len()), (answer, answer, 0));
    }
}

#[test]
fn reasoning_with_no_opening_tag_is_held_back_once_it_is_expected() {
    for text in ["Hm, so.\n</think>\n\nYes", "Hm, so.</think>Yes"] {
        assert_eq!(separate(text, 3, false).0.text, "Yes");
        assert_eq!(separate(text, 3, true).1, "Yes");
    }
    assert_eq!(separate("No reasoning", 3, true).1, "No reasoning");
}

#[test]
fn an_answer_about_the_tags_stays_whole() {
    for text in [
        "Qwen writes <think>its reasoning</think> first.",
        "It ends with `</think>`, or with </think> alone.",
        "```\n</think>\n<tool_call>{\"name\": \"read\"}</tool_call>\n```",
        "{\"stop\": \"a</think>b\"}",
        "A call is:\n<tool_call>{\"name\": \"read\"}</tool_call>\nThat is all.",
        "{\"name\": \"Oslo\", \"arguments\": {}}",
        "  <thin",
        "Findings: one, two.\nThe closing tag is </think>\n\nDone.",
    ] {
        for omits_opening_tag in [false, true] {
            let (reply, streamed) = separate(text, 2, omits_opening_tag);
            assert_eq!((&*streamed, &reply), (text, &Reply { text: text.into(), ..Reply::default() }));
        }
    }
}

#[test]
fn written_calls_are_read_with_the_types_of_their_tool() {
    let tagged = "<function=read>\n<parameter=path>\n7\n\n</parameter>\n<parameter=limit>\n7\n</parameter>\n\
                  <parameter=all>True</parameter></function>\n</tool_call>";
    let twice = "<tool_call>\n{\"name\": \"read\", \"arguments\": {\"path\":\"</tool_call>\"}}\n</tool_call>\n\
                 <tool_call>{\"name\": \"other\", \"arguments\": \"{}\"}";
    for (text, expected) in [
        (tagged, &[r#"read {"path":"7\n","limit":7,"all":true}"#][..]),
        (twice, &[r#"read {"path":"</tool_call>"}"#, "other {}"]),
        ("<think>x</think>\n<function=read>{\"limit\": 1}</function>", &[r#"read {"limit": 1}"#]),
        ("{\"name\": \"read\", \"parameters\": {}}", &["read {}"]),
    ] {
        let (reply, _) = separate(text, 5, false);
        assert_eq!(
            (calls(&reply), &*reply.text),
            (expected.iter().map(|call| call.to_string()).collect(), "")
        );
    }
    let (reply, streamed) = separate("I will look.\n<tool_call>{\"name\": \"read\"}</tool_call>", 1, false);
    assert_eq!((&*streamed, calls(&reply)), ("I will look.\n", vec!["read {}".into()]));
}

#[test]
fn a_call_that_cannot_be_read_is_no_answer() {
    for text in
        ["<tool_call>{\"name\": \"read\", ", "[TOOL_CALLS]read[ARGS]{}", "<function=read><parameter=path>a"]
    {
        let (reply, streamed) = separate(text, 4, false);
        assert_eq!((reply.unmade_call.as_deref(), &*streamed), (Some(text.trim()), ""));
    }
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "<think>", "</think>", "<tool_call>", "</tool_call>", "<function=read>", "</function>", "<parameter=limit>",
    "</parameter>", "{\"name\": \"read\"}", "```", "\n", "\n", " ", "<", "◁", "語", "word", "7",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_result_does_not_depend_on_how_the_text_arrives(
        pieces in prop::collection::vec(select(PIECES), 0..10),
        size in 1..6usize,
        omits_opening_tag: bool,
    ) {
        let text = pieces.concat();
        let (whole, streamed_whole) = separate(&text, 1000, omits_opening_tag);
        let (split, streamed_split) = separate(&text, size, omits_opening_tag);
        prop_assert_eq!((&whole.text, calls(&whole), &whole.unmade_call), (&split.text, calls(&split), &split.unmade_call));
        prop_assert_eq!(&streamed_whole, &streamed_split);
        if !["think>", "<tool_call>", "<function="].iter().any(|tag| text.contains(tag)) {
            prop_assert_eq!((&whole.text, &streamed_whole), (&text, &text));
        }
    }
}
