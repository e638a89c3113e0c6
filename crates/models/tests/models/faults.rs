use std::{
    collections::HashSet,
    time::{Duration, Instant, SystemTime},
};

use rand::{Rng, SeedableRng, rngs::StdRng};
use serde_json::json;
use skillwire_models::ModelError;
use skillwire_testkit::Answer;

use crate::support::*;

/// The error for this answer in both wire formats, and how many requests it took.
async fn failures(mut settings: serde_json::Value, answer: Answer) -> Vec<(ModelError, usize)> {
    let mut failures = Vec::new();
    for kind in KINDS {
        settings["kind"] = kind.into();
        let (server, model) = scripted(settings.clone(), [answer.clone()]).await;
        failures.push((ask(&model).await.unwrap_err(), server.count()));
    }
    failures
}

#[tokio::test]
async fn passing_failures_are_retried_after_the_wait_asked_for() {
    for kind in KINDS {
        let past = httpdate::fmt_http_date(SystemTime::UNIX_EPOCH);
        let answers = [
            error(429, "slow down").header("retry-after", "1"),
            Answer::status(502, "<html>Bad Gateway</html>").header("retry-after", &past),
            Answer::call("get", json!({})).cut(),
            Answer::text("at last").truncated(),
        ];
        let (_server, model) = scripted(json!({ "kind": kind }), answers).await;
        let start = Instant::now();
        let reply = ask(&model).await.unwrap();
        assert_eq!((reply.text.as_str(), reply.calls.len(), reply.truncated), ("at last", 0, true));
        assert!(start.elapsed() >= Duration::from_secs(1));
    }
}

#[tokio::test]
async fn each_failure_names_its_cause_and_is_retried_only_if_it_may_pass() {
    let quota =
        json!({ "error": { "message": "You exceeded your current quota", "code": "insufficient_quota" } });
    let gemini = json!([{ "error": { "code": 400, "message": "Please pass a valid API key" } }]);
    let cases = [
        (error(500, "boom").header("retry-after-ms", "1"), 3, &["provider's side (500): boom"][..]),
        (error(429, "slow down").header("retry-after", "3600"), 1, &["rate limited", "in 3600 s"]),
        (Answer::status(429, &quota.to_string()), 1, &["out of credit"]),
        (error(401, "no"), 1, &["refused access", "No key was sent", "providers.local"]),
        (Answer::status(400, &gemini.to_string()), 1, &["refused access"]),
        (error(404, "model 'm' not found"), 1, &["does not have the model `local:m`"]),
        (Answer::status(404, "404 page not found"), 1, &["not a model API", "base_url"]),
        (Answer::status(200, "<!doctype html>"), 1, &["a web page"]),
        (error(400, "prompt is too long: 9 tokens > 8 maximum"), 1, &["context window", "context_window"]),
        (error(400, "This model's maximum context length is 8 tokens"), 1, &["context window"]),
        (error(400, "bad\u{1b}[2J\nrequest"), 1, &["rejected the request (400): bad [2J request."]),
        (Answer::text("half an").cut(), 1, &["cut off"]),
        (Answer::raw(""), 3, &["cut off"]),
        (Answer::raw("data: {\"choi"), 3, &["cut off"]),
        (Answer::raw("data: {nonsense}\n\n"), 1, &["malformed"]),
        (Answer::text("x".repeat(100_000)).endless(), 1, &["limit of 2 MiB"]),
        (Answer::raw("x".repeat(100_000)).endless(), 1, &["limit of 4 MiB"]),
        (Answer::status(400, &"x".repeat(100_000)).endless(), 1, &["rejected"]),
    ];
    for (answer, requests, phrases) in cases {
        for (error, count) in failures(json!({ "retries": 2 }), answer).await {
            assert_says(&error, phrases);
            assert_eq!(count, requests, "{error}");
            assert!(error.to_string().len() < 800);
        }
    }
}

#[tokio::test]
async fn an_error_after_text_ends_the_reply_without_a_retry() {
    let text = json!({ "choices": [{ "delta": { "content": "so far" } }] });
    let failure = json!({ "error": { "code": "server_error", "message": "upstream died" }, "choices": [{ "finish_reason": "error" }] });
    let (server, model) = scripted(json!({}), [events(&[text, failure])]).await;
    assert_says(&ask(&model).await.unwrap_err(), &["upstream died"]);
    assert_eq!(server.count(), 1);
}

#[tokio::test]
async fn every_wait_has_a_limit() {
    let cases = [
        ("first_byte", Answer::text("late").delay(Duration::from_secs(3600))),
        ("first_byte", Answer::raw(": wait\n\n").stall()),
        ("idle", Answer::text("so far").stall()),
        ("total", Answer::raw(": wait\n\n").endless()),
    ];
    for (limit, answer) in cases {
        for (error, count) in failures(json!({ "timeouts": { limit: 0.1 } }), answer).await {
            assert_says(&error, &["timed out", &format!("timeouts.{limit}")]);
            assert!(count <= 1);
        }
    }
}

#[tokio::test]
async fn a_whole_answer_does_not_wait_for_the_connection_to_close() {
    let (_server, model) =
        scripted(json!({}), [Answer::raw(include_str!("streams/ollama.sse")).stall()]).await;
    assert_eq!(ask(&model).await.unwrap().calls.len(), 1);
}

#[tokio::test]
async fn an_unreachable_provider_is_named_with_its_address() {
    // Bound but not listening, so the port refuses connections and stays ours.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}/v1", socket.local_addr().unwrap());
    let error = ask(&model_of("local", &url, json!({ "retries": 0 }), &[])).await.unwrap_err();
    assert_says(&error, &["cannot reach provider `local`", &url, "refused", "providers.local.base_url"]);
}

#[tokio::test]
async fn a_model_learns_what_it_cannot_do() {
    let overflow =
        json!({ "error": { "type": "exceed_context_size_error", "message": "too long", "n_ctx": 2048 } });
    let answers =
        [error(400, "library/m does not support tools"), Answer::status(400, &overflow.to_string())];
    let (_server, model) = scripted(json!({}), answers).await;
    assert!(model.calls_tools());
    assert!(matches!(ask(&model).await, Err(ModelError::ToolsUnsupported { .. })));
    assert!(matches!(ask(&model).await, Err(ModelError::ContextOverflow { .. })));
    assert_eq!((model.calls_tools(), model.context_window()), (false, 2048));
}

#[tokio::test]
async fn one_connection_serves_call_after_call() {
    for kind in KINDS {
        let (server, model) = scripted(json!({ "kind": kind }), [Answer::text("one two three")]).await;
        for _ in 0..20 {
            ask(&model).await.unwrap();
        }
        let connections: HashSet<_> = server.requests().iter().map(|request| request.peer).collect();
        // A call may start just before the last one's connection is back in the pool.
        assert!(connections.len() <= 3, "{kind}: {connections:?}");
    }
}

#[tokio::test]
async fn a_stream_cut_anywhere_is_an_error_or_the_whole_answer() {
    let stream = include_str!("streams/ollama.sse");
    let answers: Vec<_> =
        (0..=stream.len()).rev().step_by(3).map(|end| Answer::raw(&stream[..end])).collect();
    let (_server, model) = scripted(json!({ "retries": 0 }), answers.clone()).await;
    let whole = ask(&model).await.unwrap();
    let mut cut = 0;
    for _ in 1..answers.len() {
        match ask(&model).await {
            Ok(reply) => assert_eq!(reply.calls, whole.calls),
            Err(ModelError::Cut { .. }) => cut += 1,
            Err(error) => panic!("{error}"),
        }
    }
    assert!(cut >= stream.find("\"tool_calls\"}").unwrap() / 3);
}

#[tokio::test]
async fn a_damaged_stream_never_gives_a_call_without_id_or_name() {
    let mut random = StdRng::seed_from_u64(1);
    let damaged = |_| {
        let mut stream = include_str!("streams/llama-server.sse").to_owned();
        for _ in 0..random.random_range(1..4) {
            let at = random.random_range(0..stream.len() - 8);
            let patch = ["", "null", "\"", "}", "\n\n", "9", "[]"][random.random_range(0..7)];
            stream.replace_range(at..at + random.random_range(0..8), patch);
        }
        Answer::raw(stream)
    };
    let (_server, model) = scripted(json!({ "retries": 0 }), (0..300).map(damaged).collect::<Vec<_>>()).await;
    let mut answered = 0;
    for _ in 0..300 {
        let Ok(reply) = ask(&model).await else { continue };
        assert!(reply.calls.iter().all(|call| !call.id.is_empty() && !call.name.is_empty()));
        answered += 1;
    }
    assert!((1..300).contains(&answered));
}
