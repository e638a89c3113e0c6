//! A long chat with a real server, which counts the tokens and the cached ones itself.

use super::*;

const TOPICS: [&str; 6] = ["rivers", "bread", "bicycles", "the moon", "chess", "bees"];

#[tokio::test]
#[ignore = "needs llama-server with SmolLM2, a context of 4096 and a template for tools, at SKILLWIRE_TEST_LLAMA_URL"]
async fn llama_server_keeps_a_long_chat_in_its_window_and_its_cache() {
    let url = std::env::var("SKILLWIRE_TEST_LLAMA_URL").expect("SKILLWIRE_TEST_LLAMA_URL");
    let home = home();
    let provider = json!({ "base_url": url, "context_window": 4096 });
    home.write("config.yaml", json!({ "offline": true, "providers": { "llama.cpp": provider } }).to_string());
    skill(&home, "tutor", "temperature: 0\nmax_tokens: 120");
    let app = home.start().await;
    let turn = async |message: String| {
        let path = format!("/api/runs/{}", text(&begin(&app, message).await["id"]));
        // A summary takes longer on a CPU than tests usually wait.
        loop {
            let run = app.get(&path).await;
            if run["status"] != "running" {
                assert_eq!(run["status"], "done", "{run}");
                return run;
            }
            tokio::time::sleep(std::time::Duration::from_millis(200)).await;
        }
    };

    turn("/skill tutor My cat is called Miso.".into()).await;
    let (mut input, mut cached, mut summaries) = (0, 0, 0);
    for topic in TOPICS.iter().cycle().take(30) {
        let run = turn(format!("Write a paragraph about {topic}.")).await;
        assert!(events(&run, "model.called").iter().all(|call| call["ok"] == true), "{run}");
        input += run["usage"]["input_tokens"].as_u64().unwrap();
        cached += run["usage"]["cached_input_tokens"].as_u64().unwrap();
        summaries += events(&run, "step.compacted").len();
    }
    let answer = turn("What is my cat called?".into()).await;
    println!(
        "{cached} of {input} input tokens cached, {summaries} summaries, and then: {}",
        answer["output"]
    );
    assert!(summaries > 0 && cached * 100 >= input * 80);
    assert_mentions(&answer["output"], "Miso");
}
