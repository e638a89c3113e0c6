//! Taint analysis: follows text from the web through edges, templates and sub-pipelines, to find where it reaches a
//! stage with effects with no approval in between.

use std::collections::HashMap;

use skillwire_protocol::Stage;

use super::{Edge, MAX_NESTING, Pipeline, StageFacts, template_names};
use crate::Catalog;
use crate::problem::Problem;

/// The sources of unapproved text that a value may contain.
#[derive(Clone, Copy, Default)]
struct Taint {
    /// The stage that brought it from the web.
    web: Option<usize>,
    /// The pipeline's message, which is web text when an outer pipeline passes it some.
    message: bool,
}

impl Taint {
    fn with(self, other: Taint) -> Taint {
        Taint { web: self.web.or(other.web), message: self.message || other.message }
    }
}

/// How a stage, or a whole pipeline, passes on or acts on untrusted text.
#[derive(Clone, Copy, Default)]
pub(super) struct Conduct {
    passes_input: bool,
    gives_web_text: bool,
    acts_on_input: bool,
    acts_on_web_text: bool,
    /// How many pipelines run inside each other here.
    nesting: usize,
}

pub(super) struct Tracer<'a> {
    catalog: &'a Catalog,
    facts: &'a dyn Fn(&Stage) -> StageFacts,
    /// The pipelines being traced, outermost first.
    open: Vec<&'a str>,
    traced: HashMap<&'a str, Result<Conduct, Problem>>,
}

impl<'a> Tracer<'a> {
    pub fn new(catalog: &'a Catalog, facts: &'a dyn Fn(&Stage) -> StageFacts) -> Self {
        Self { catalog, facts, open: Vec::new(), traced: HashMap::new() }
    }

    pub fn facts_of(&self, pipeline: &Pipeline) -> Vec<StageFacts> {
        let has_grant = |stage: &Stage| stage.skill.is_some() || stage.tool.is_some();
        pipeline
            .file
            .stages
            .iter()
            .map(|stage| if has_grant(stage) { (self.facts)(stage) } else { StageFacts::default() })
            .collect()
    }

    /// How the pipeline as a whole treats untrusted text, and its problems by stage.
    pub fn trace(
        &mut self,
        pipeline: &'a Pipeline,
        facts: &[StageFacts],
    ) -> (Conduct, Vec<(usize, Problem)>) {
        self.open.push(&pipeline.id);
        let stages = &pipeline.file.stages;
        let mut received = vec![Taint::default(); stages.len()];
        let mut output_taint = received.clone();
        let mut whole = Conduct { nesting: 1, ..Conduct::default() };
        let mut found = Vec::new();
        for &index in &pipeline.order {
            let (stage, node) = (&stages[index], &pipeline.nodes[index]);
            let conduct = self.conduct(stage, &facts[index]).unwrap_or_else(|problem| {
                found.push((index, problem));
                Conduct::default()
            });
            // What leaves by `rejected` or `error` was not approved.
            let carried = |edge: &Edge| {
                if edge.port.is_some() {
                    output_taint[edge.from].with(received[edge.from])
                } else {
                    output_taint[edge.from]
                }
            };
            let by_edge = node.incoming.iter().map(carried).fold(Taint::default(), Taint::with);
            let by_name =
                node.references.iter().map(|from| output_taint[*from]).fold(Taint::default(), Taint::with);
            let message =
                node.incoming.is_empty() || template_names(stage).iter().any(|name| name == "message");
            let input = by_edge.with(by_name).with(Taint { web: None, message });

            let passed = if conduct.passes_input { input } else { Taint::default() };
            received[index] = input;
            output_taint[index] =
                passed.with(Taint { web: conduct.gives_web_text.then_some(index), message: false });

            let warning = warning(stages, conduct, by_edge, by_name);
            whole.acts_on_web_text |= warning.is_some();
            found.extend(warning.map(|problem| (index, problem)));
            whole.acts_on_input |= conduct.acts_on_input && input.message;
            whole.nesting = whole.nesting.max(conduct.nesting + 1);
        }
        // A run can end with any stage whose usual way out leads nowhere, even if its `error` leads on.
        let is_usual = |edge: &&Edge| edge.port.is_none() || stages[edge.from].branch.is_some();
        for edge in pipeline.nodes.iter().flat_map(|node| &node.incoming).filter(is_usual) {
            output_taint[edge.from] = Taint::default();
        }
        for output in output_taint {
            whole.passes_input |= output.message;
            whole.gives_web_text |= output.web.is_some();
        }
        self.open.pop();
        (whole, found)
    }

    fn conduct(&mut self, stage: &'a Stage, facts: &StageFacts) -> Result<Conduct, Problem> {
        let mut conduct = match &stage.pipeline {
            Some(id) => self.sub_pipeline(id)?,
            None => Conduct {
                passes_input: stage.approval.is_none(),
                gives_web_text: facts.reads_web,
                acts_on_input: facts.has_effects,
                acts_on_web_text: facts.reads_web && facts.has_effects && stage.skill.is_some(),
                nesting: 0,
            },
        };
        conduct.acts_on_web_text |= stage.r#loop.is_some() && conduct.gives_web_text && conduct.acts_on_input;
        Ok(conduct)
    }

    fn sub_pipeline(&mut self, id: &'a str) -> Result<Conduct, Problem> {
        let too_deep = || {
            Problem::error(
                "too-deep",
                format!("pipelines run inside each other more than {MAX_NESTING} deep"),
            )
            .fix("Move the stages of one into the pipeline that runs it.")
        };
        if self.open.contains(&id) {
            let message = format!("a pipeline runs itself: {} → {id}", self.open.join(" → "));
            return Err(Problem::error("recursive-pipeline", message)
                .fix("Remove one of these stages. To repeat, use `loop`."));
        }
        if self.open.len() >= MAX_NESTING {
            return Err(too_deep());
        }
        let Some(entry) = self.catalog.pipelines.get(id) else {
            return Err(Problem::error("missing-pipeline", format!("there is no pipeline `{id}`"))
                .fix("Name a pipeline by its file's name, without `.yaml`."));
        };
        let conduct = match self.traced.get(id) {
            Some(known) => known.clone(),
            None => {
                let (conduct, found) = self.trace(&entry.pipeline, &self.facts_of(&entry.pipeline));
                let result = found
                    .into_iter()
                    .map(|(_, problem)| problem)
                    .find(Problem::is_error)
                    .map_or(Ok(conduct), Err);
                self.traced.insert(id, result.clone());
                result
            }
        }?;
        if self.open.len() + conduct.nesting > MAX_NESTING { Err(too_deep()) } else { Ok(conduct) }
    }
}

/// Only `untrusted-path` is mended by an approval in front of the stage, so the other causes have codes of their own.
fn warning(stages: &[Stage], conduct: Conduct, by_edge: Taint, by_name: Taint) -> Option<Problem> {
    let reaches = |source: usize, way: &str| {
        let source = &stages[source].id;
        format!(
            "text that `{source}` read on the web reaches this stage{way} with no approval, and the stage can write or execute"
        )
    };
    match (by_edge.web, by_name.web) {
        (Some(source), _) if conduct.acts_on_input => Some(
            Problem::warning("untrusted-path", reaches(source, "")).fix("Add an approval before this stage."),
        ),
        (_, Some(source)) if conduct.acts_on_input => Some(
            Problem::warning("untrusted-template", reaches(source, " through its template"))
                .fix("Put that text through an approval, and name the approval in the template."),
        ),
        _ if conduct.acts_on_web_text => Some(
            Problem::warning(
                "untrusted-stage",
                "within this stage, text from the web reaches tools that write or execute",
            )
            .fix("Read the web in one stage and act in another, with an approval between them."),
        ),
        _ => None,
    }
}
