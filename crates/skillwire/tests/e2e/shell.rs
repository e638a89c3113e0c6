//! A skill whose model makes the one call that the message spells out, for the tests of the sandbox.

use serde_json::{Value, json};
use skillwire_testkit::{App, Home, ScriptedModel};

use crate::support::*;

pub async fn shell_home(config: &str) -> (Home, ScriptedModel) {
    let (home, model) = scripted(config, |request| {
        let call: Value = serde_json::from_str(&request.last_user()).unwrap();
        call_then_report(request, text(&call[0]), call[1].clone())
    })
    .await;
    ["shell", "other"].iter().for_each(|name| skill(&home, name, "tools: [code_execution]"));
    (home, model)
}

pub struct Shell<'a> {
    pub app: &'a App,
    pub conversation: &'a str,
    pub skill: &'a str,
}

impl<'a> Shell<'a> {
    pub fn new(app: &'a App, conversation: &'a str) -> Self {
        Self { app, conversation, skill: "shell" }
    }

    /// The run, once it has ended or waits for something other than the plain approval of a command.
    pub async fn call(&self, tool: &str, arguments: Value) -> Value {
        let message = json!([tool, arguments]).to_string();
        let run = self
            .app
            .run(json!({ "message": message, "skill": self.skill, "conversation": self.conversation }))
            .await;
        if run["status"] == "waiting"
            && text(&self.app.approval().await["preview"]["title"]).ends_with("in the sandbox")
        {
            return self.app.decide(json!({ "decision": "approve", "scope": "conversation" })).await;
        }
        run
    }

    pub async fn run(&self, command: &str) -> Value {
        self.call("run_command", json!({ "command": command })).await
    }

    /// The result of a command that nothing more is asked about.
    pub async fn output(&self, command: &str) -> String {
        output_of(&self.run(command).await)
    }
}

#[track_caller]
pub fn output_of(run: &Value) -> String {
    assert_eq!(run["status"], "done", "{run:#}");
    text(&run["output"]).to_owned()
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{text:?} does not have {part:?}");
}
