//! `ask_user`: a question that waits for a person, as an approval does.

use serde::Deserialize;
use serde_json::json;
use skillwire_protocol::{ApprovalKind, Preview, PreviewFormat, Verdict};
use skillwire_tools::{HostTool, Reach, ToolOutput};

use super::{describe, text, texts};
use crate::run::Question;
use crate::step::handler::{Handler, Invocation, Running};
use crate::transcript::ASK_USER;

pub fn tool() -> HostTool {
    let properties = json!({ "question": text("The question"), "options": texts("Answers to suggest") });
    describe(
        ASK_USER,
        Reach::Listed,
        "Ask the user a question and wait for the answer.",
        properties,
        &["question"],
    )
}

#[derive(Deserialize)]
pub struct Ask {
    question: String,
    options: Option<Vec<String>>,
}

impl Handler for Ask {
    fn run<'a>(self: Box<Self>, call: &'a mut Invocation<'_>) -> Running<'a> {
        Box::pin(async move {
            let question = Question {
                step: call.site.path,
                kind: ApprovalKind::Question,
                tool: ASK_USER,
                call: Some(call.id),
                skill: call.site.skill(),
                stage: None,
                preview: Preview {
                    title: "A question for you".into(),
                    format: PreviewFormat::Text,
                    text: self.question,
                },
                options: self.options.unwrap_or_default(),
            };
            let decision = call.site.run.ask(question).await?;
            let words = decision.text.or(decision.reason);
            words.iter().for_each(|words| call.site.run.exposure.user_said(words));
            Ok(match decision.decision {
                Verdict::Approve => ToolOutput::success(words.unwrap_or_else(|| "Yes.".into())),
                Verdict::Deny => {
                    ToolOutput::failure(format!("The user declined to answer. {}", words.unwrap_or_default()))
                }
            })
        })
    }
}
