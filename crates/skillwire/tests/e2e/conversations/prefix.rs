//! What stays the same from request to request, so that a provider's cache finds it.

use super::*;

/// More than a shortlist holds.
fn many_skills(home: &Home) {
    for number in 0..200 {
        let about =
            format!("Handles topic{number}, with all the care and detail that such a matter deserves");
        home.write(&format!("skills/s{number}/SKILL.md"), format!("---\ndescription: {about}\n---\nDo it."));
    }
}

#[tokio::test]
async fn only_the_end_of_a_request_changes() {
    let (home, model) = scripted("", obey).await;
    many_skills(&home);
    let app = home.start().await;
    for number in [7, 80, 150, 33] {
        say(&app, format!("What about topic{number}?")).await;
        assert!(last(&model).preface().contains(&format!("s{number}:")), "{}", last(&model).preface());
    }
    for pair in model.requests().windows(2) {
        let [before, after] =
            [&pair[0], &pair[1]].map(|request| request.body["messages"].as_array().unwrap());
        assert!(after.starts_with(&before[..before.len() - 1]));
        assert_eq!(pair[0].body["tools"], pair[1].body["tools"]);
        assert_eq!(pair[1].prompt().matches("</skillwire-context>").count(), 1);
    }
}

#[tokio::test]
async fn a_chosen_skill_has_the_same_prompt_and_tools_when_it_stays() {
    let (home, model) = scripted("", |request| match &*speaker(request) {
        "assistant" => Answer::call("activate_skill", json!({ "name": "planner" })),
        _ => wrap(request),
    })
    .await;
    let app = home.start().await;
    say(&app, "Help with a shed").await;
    say(&app, "A larger one").await;
    let [_, chosen, staying] = &model.requests()[..] else { panic!("{} requests", model.count()) };
    assert_eq!((chosen.system(), chosen.tools()), (staying.system(), staying.tools()));
}

#[tokio::test]
async fn the_system_prompt_says_when_and_where() {
    let (home, model) = scripted("", obey).await;
    let home = home.with_variable("TZ", "Asia/Tokyo");
    skill(&home, "runner", "tools: [run_command]");
    let app = home.start().await;
    let today = || jiff::Timestamp::now().in_tz("Asia/Tokyo").unwrap().date().to_string();
    let before = today();
    say(&app, "/runner a daily note").await;
    let system = last(&model).system();
    assert!(system.contains(&before) || system.contains(&today()), "{system}");
    for part in
        ["Asia/Tokyo, UTC+09:00", std::env::consts::OS, home.path("workspace").to_str().unwrap(), "Sandbox: "]
    {
        assert!(system.contains(part), "{part} is not in {system}");
    }
}

#[tokio::test]
async fn anthropic_is_told_where_the_settled_part_ends() {
    let model = ScriptedModel::start(obey).await;
    let home = home();
    let provider = json!({ "kind": "anthropic", "base_url": model.base_url() });
    home.configure(&model.base_url(), &format!("  marked: {provider}"));
    skill(&home, "writer", "model: marked:model");
    let app = home.start().await;
    for text in ["/writer one", "two", "three"] {
        say(&app, text).await;
    }
    let body = last(&model).body;
    let is_marked = |message: &Value| message.to_string().contains("cache_control");
    let marked: Vec<bool> = body["messages"].as_array().unwrap().iter().map(is_marked).collect();
    assert_eq!(marked[..4], [false, true, false, true]);
    assert!(body.to_string().matches("cache_control").count() <= 4, "{body}");
}
