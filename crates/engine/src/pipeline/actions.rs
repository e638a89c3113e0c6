//! What each kind of stage does.

use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::{Value, json};
use skillwire_catalog::{Action, MAX_NESTING, OutputSchema, action, as_member, holds};
use skillwire_protocol::{
    ApprovalKind, Branch, FailureCode, FileInfo, JoinFormat, Port, Preview, PreviewFormat, RunEvent,
    RunRecord, StageVersion, ToolCall, Verdict,
};
use skillwire_state::describe;
use skillwire_tools::{GrantRequest, Scope};

use super::stage::Unit;
use super::{Frame, graph};
use crate::run::{Halt, Output, Question, delivery};
use crate::step::{self, CallSite, CallSource, Contract, Labels, Step};

pub(super) async fn perform(unit: &Unit<'_>) -> Result<Output, Halt> {
    let run = unit.frame.run;
    let text = unit.text()?;
    let files = unit.files();
    let action =
        action(unit.stage).ok_or_else(|| Halt::invalid_data("The stage does not say what it does."))?;
    if !matches!(action, Action::Skill(_) | Action::Branch(Branch { ask: Some(_), .. })) {
        run.begin(&unit.path, None, &text, &files, None).await?;
    }
    let passes_files_on = !matches!(action, Action::Tool(_) | Action::Pipeline(_));
    let mut output = match action {
        Action::Skill(name) => {
            let step = Step {
                skill: Some(run.skill(name)?),
                schema: unit.schema(),
                is_last: unit.is_sure_to_be_last(),
                must_be_whole: unit.is_built_on() && unit.stage.allow_truncated != Some(true),
                ..unit.step(&text, &files, unit.stage.tools.as_deref())
            };
            return step::answer(run, &step).await;
        }
        Action::Tool(tool) => Box::pin(call_tool(unit, tool)).await?,
        Action::Pipeline(name) => sub_pipeline(unit, name, &text, &files).await?,
        Action::Branch(branch) => choose(unit, branch, text, &files).await?,
        Action::Join(JoinFormat::Json) if unit.stage.input.is_none() => {
            let fields = unit.inputs.edges.iter().map(|(id, output)| (*id, as_member(&output.text)));
            // Two edges from one stage, such as a branch's, carry the same text.
            let fields: IndexMap<&str, String> = fields.collect();
            let fields: Vec<String> =
                fields.into_iter().map(|(id, value)| format!("{}:{value}", Value::from(id))).collect();
            format!("{{{}}}", fields.join(",")).into()
        }
        Action::Approval(question) => Box::pin(review(unit, question, text)).await?,
        Action::To(channel) => {
            delivery::send(run, &unit.path, channel, &text)?;
            text.into()
        }
        Action::Join(_) | Action::From(_) => text.into(),
    };
    if passes_files_on {
        output.files = files;
    }
    match unit.schema() {
        Some((source, schema)) if unit.stage.approval.is_none() || output.port.is_none() => {
            let text = Contract::Schema(source, schema).check(&output.content.text());
            let text = text.map_err(|fault| Halt::invalid_data(format!("Its output {fault}")))?;
            Ok(Output { content: text.into(), ..output })
        }
        _ => Ok(output),
    }
}

impl Unit<'_> {
    /// Its output is not simply the run's, where a person would see that it stops short.
    fn is_built_on(&self) -> bool {
        let Self { frame, index, stage, .. } = self;
        !frame.pipeline.nodes[*index].followers.is_empty()
            || frame.depth > 0
            || stage.for_each.is_some()
            || stage.r#loop.is_some()
    }

    /// It ends a pipeline that is a plain line, and nothing can replace its first answer.
    fn is_sure_to_be_last(&self) -> bool {
        let nodes = &self.frame.pipeline.nodes;
        !self.is_built_on()
            && self.stage.retries.is_none()
            && nodes.iter().filter(|node| node.followers.is_empty()).nth(1).is_none()
            && nodes.iter().flat_map(|node| &node.incoming).all(|edge| edge.port.is_none())
    }

    /// Of all that says which call a tool stage makes, and where the texts in its arguments come from.
    fn version(&self) -> StageVersion {
        let Self { frame, index, stage, .. } = self;
        let edges = frame.pipeline.nodes[*index].incoming.iter();
        let sources: Value =
            edges.map(|edge| json!([frame.pipeline.file.stages[edge.from].id, edge.port])).collect();
        let mut written = json!([stage.tool, stage.args, stage.input, stage.for_each, stage.r#loop, sources]);
        written.sort_all_objects();
        StageVersion {
            pipeline: frame.pipeline.id.clone(),
            stage: stage.id.clone(),
            hash: skillwire_catalog::hash(written.to_string().as_bytes()),
        }
    }

    fn schema(&self) -> Option<(&Value, &OutputSchema)> {
        self.stage.schema.as_ref().zip(self.frame.pipeline.nodes[self.index].schema.as_deref())
    }

    fn step<'s>(&'s self, input: &'s str, files: &'s [FileInfo], tools: Option<&'s [String]>) -> Step<'s> {
        Step {
            path: self.path.clone(),
            input,
            files,
            scope: Scope::Stage { tools },
            outer_limits: &self.frame.tool_limits,
            model: self.stage.model.as_deref().or(self.frame.model),
            ..Step::default()
        }
    }
}

async fn call_tool(unit: &Unit<'_>, tool: &str) -> Result<Output, Halt> {
    let run = unit.frame.run;
    let has_ended = |record: &&Arc<RunRecord>| {
        matches!(record.event, RunEvent::ToolFinished { .. } | RunEvent::ToolRefused { .. })
    };
    let attempt = run.log.history(|history| history.step(&unit.path).iter().filter(has_ended).count());
    let only = [tool.to_owned()];
    let operator = describe::operator(run.snapshot.settings(), &run.info.agent);
    let grant =
        run.snapshot.tools.grant(&GrantRequest { scope: Scope::Stage { tools: Some(&only) }, ..operator });
    let limits = unit.frame.tool_limits.iter().copied().chain(unit.stage.tools.as_deref());
    let mut grant = step::limited(&run.snapshot, &run.info.agent, grant?, limits)?;
    run.open_attachments(&mut grant);
    let call = ToolCall {
        id: format!("call_{attempt}"),
        name: tool.to_owned(),
        arguments: unit.arguments(tool, &grant)?.to_string(),
        echo: None,
    };
    let stage = unit.version();
    CallSite { run, path: &unit.path, source: CallSource::Stage(&stage), share: None }
        .call_alone(&grant.verbatim(), &call)
        .await
}

async fn sub_pipeline(
    unit: &Unit<'_>,
    name: &str,
    message: &str,
    files: &[FileInfo],
) -> Result<Output, Halt> {
    let outer = unit.frame;
    if outer.depth >= MAX_NESTING {
        return Err(Halt::failed(
            FailureCode::Limit,
            format!("Pipelines are nested more than {MAX_NESTING} deep. Does one run itself?"),
        ));
    }
    let frame = Frame {
        run: outer.run,
        pipeline: super::find(outer.run.snapshot.catalog(), name)?,
        parent: Some(&unit.path),
        message,
        files,
        tool_limits: outer.tool_limits.iter().copied().chain(unit.stage.tools.as_deref()).collect(),
        model: unit.stage.model.as_deref().or(outer.model),
        pins: None,
        depth: outer.depth + 1,
    };
    graph::run(&frame).await
}

async fn choose(unit: &Unit<'_>, branch: &Branch, text: String, files: &[FileInfo]) -> Result<Output, Halt> {
    let Some(question) = &branch.ask else {
        for case in &branch.cases {
            if case.when.as_ref().map(|when| holds(when, &text)).transpose()? == Some(true) {
                return Ok(Output::through(case.label.as_str().into(), text));
            }
        }
        return Ok(Output::through(Port::Otherwise, text));
    };
    let fallback = unit.frame.is_wired(unit.index, &Port::Otherwise).then_some(Port::Otherwise.as_str());
    let labels = Labels::new(branch.cases.iter().map(|case| case.label.as_str()), fallback);
    let instructions = labels.instructions(question);
    let step =
        Step { instructions: Some(&instructions), labels: Some(&labels), ..unit.step(&text, files, None) };
    let reply = step::answer(unit.frame.run, &step).await?;
    Ok(Output::through(reply.content.text().as_ref().into(), text))
}

async fn review(unit: &Unit<'_>, title: &str, text: String) -> Result<Output, Halt> {
    let question = Question {
        step: &unit.path,
        kind: ApprovalKind::Review,
        tool: "approval",
        call: None,
        skill: None,
        stage: None,
        preview: Preview { title: title.to_owned(), format: PreviewFormat::Text, text: text.clone() },
        options: Vec::new(),
    };
    let decision = unit.frame.run.ask(question).await?;
    let rejection = format!(
        "Rejected by the reviewer{}",
        decision.reason.map_or(".".into(), |reason| format!(": {reason}"))
    );
    match decision.decision {
        Verdict::Approve => Ok(decision.text.unwrap_or(text).into()),
        Verdict::Deny if unit.frame.is_wired(unit.index, &Port::Rejected) => {
            Ok(Output::through(Port::Rejected, format!("{text}\n\n{rejection}")))
        }
        Verdict::Deny => Err(Halt::failed(FailureCode::Rejected, rejection)),
    }
}
