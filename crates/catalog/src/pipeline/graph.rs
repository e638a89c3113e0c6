//! Builds a pipeline's graph: resolves its edges, orders its stages, and checks which stages a template may name.

use std::collections::{HashMap, HashSet};

use skillwire_protocol::Stage;

use super::stage::ports;
use super::template::FILES;
use super::{Edge, Node, template_names};
use crate::problem::{Problem, suggestion};
use crate::text::shortened;

/// Each suggestion compares a name with every stage's, so only the first few problems get one.
const MAX_SUGGESTIONS: usize = 20;

pub(super) struct Graph<'a> {
    stages: &'a [Stage],
    by_id: HashMap<&'a str, usize>,
    pub nodes: Vec<Node>,
    /// Each with its stage's index and the key that it is about.
    pub problems: Vec<(usize, &'static str, Problem)>,
}

impl<'a> Graph<'a> {
    pub fn wire(stages: &'a [Stage]) -> Self {
        let mut graph = Self {
            stages,
            by_id: HashMap::new(),
            nodes: vec![Node::default(); stages.len()],
            problems: Vec::new(),
        };
        for (index, stage) in stages.iter().enumerate() {
            if *graph.by_id.entry(&stage.id).or_insert(index) != index {
                let problem =
                    Problem::error("duplicate-stage", format!("two stages have the id `{}`", stage.id));
                graph.problems.push((index, "id", problem.fix("Rename one of them.")));
            }
        }
        let ways_out: Vec<HashSet<&str>> = stages.iter().map(|stage| ports(stage).collect()).collect();
        for (index, stage) in stages.iter().enumerate() {
            let mut seen = HashSet::new();
            for written in stage.after.iter().flatten().filter(|written| seen.insert(*written)) {
                match graph.edge(written, &ways_out) {
                    Ok(edge) => {
                        graph.nodes[edge.from].followers.push(index);
                        graph.nodes[index].incoming.push(edge);
                    }
                    Err(problem) => graph.problems.push((index, "after", problem)),
                }
            }
        }
        graph
    }

    fn suggest(&self, written: &str, others: &[&'a str]) -> Option<String> {
        let names = self.by_id.keys().chain(others).copied();
        (self.problems.len() < MAX_SUGGESTIONS).then(|| suggestion(&shortened(written, 80), names))?
    }

    fn edge(&self, written: &str, ways_out: &[HashSet<&str>]) -> Result<Edge, Problem> {
        let (id, port) = written.split_once('.').map_or((written, None), |(id, port)| (id, Some(port)));
        let Some(&from) = self.by_id.get(id) else {
            let fix = self.suggest(id, &[]).unwrap_or_else(|| "Add that stage, or remove the edge.".into());
            return Err(
                Problem::error("unknown-stage", format!("`after` names `{id}`, which is no stage")).fix(fix)
            );
        };
        let message = match port {
            None if self.stages[from].branch.is_some() => {
                format!("`{id}` is a branch, and the edge names none of its ways out")
            }
            Some(port) if !ways_out[from].contains(port) => format!("`{id}` has no way out called `{port}`"),
            _ => return Ok(Edge { from, port: port.map(Into::into) }),
        };
        let plain = self.stages[from].branch.is_none().then(|| id.to_owned());
        let ways: Vec<String> = plain
            .into_iter()
            .chain(ports(&self.stages[from]).take(12).map(|port| format!("{id}.{port}")))
            .collect();
        Err(Problem::error("unknown-way-out", message).fix(format!("Use one of: {}.", ways.join(", "))))
    }

    /// Every stage after those that it follows, or `None` when there is a cycle.
    pub fn order(&mut self) -> Option<Vec<usize>> {
        let mut waiting: Vec<usize> = self.nodes.iter().map(|node| node.incoming.len()).collect();
        let mut order: Vec<usize> = (0..waiting.len()).filter(|index| waiting[*index] == 0).collect();
        let mut done = 0;
        while let Some(&index) = order.get(done) {
            done += 1;
            for &follower in &self.nodes[index].followers {
                waiting[follower] -= 1;
                if waiting[follower] == 0 {
                    order.push(follower);
                }
            }
        }
        match waiting.iter().position(|edges| *edges > 0) {
            None => Some(order),
            Some(stuck) => {
                self.report_cycle(stuck, &waiting);
                None
            }
        }
    }

    /// Finds a cycle. Every stage that could not be ordered waits for another such stage, so walking backwards must
    /// repeat one.
    fn report_cycle(&mut self, mut index: usize, waiting: &[usize]) {
        let mut walked = Vec::new();
        let mut seen = HashSet::new();
        while seen.insert(index) {
            walked.push(index);
            index = self.nodes[index]
                .incoming
                .iter()
                .map(|edge| edge.from)
                .find(|from| waiting[*from] > 0)
                .unwrap_or(index);
        }
        let way_back = walked.iter().rev().take_while(|step| **step != index);
        let ids: Vec<&str> = [&index]
            .into_iter()
            .chain(way_back)
            .chain([&index])
            .map(|step| self.stages[*step].id.as_str())
            .collect();
        let problem =
            Problem::error("cycle", format!("the stages form a cycle: {}", shortened(&ids.join(" → "), 300)));
        self.problems.push((
            index,
            "after",
            problem.fix("Remove one of these edges. To repeat a stage, give it a `loop`."),
        ));
    }

    /// Resolves the names in templates to earlier stages.
    pub fn resolve_references(&mut self, order: &[usize]) {
        let names: Vec<Vec<String>> = self.stages.iter().map(template_names).collect();
        let ancestry = Ancestry::of(
            &self.nodes,
            order,
            names.iter().flatten().filter_map(|name| self.by_id.get(name.as_str()).copied()),
        );
        for (index, names) in names.iter().enumerate() {
            for name in names {
                match self.reference(index, name, &ancestry) {
                    Ok(earlier) => self.nodes[index].references.extend(earlier),
                    Err(problem) => {
                        self.problems.push((
                            index,
                            if self.stages[index].input.is_some() { "input" } else { "args" },
                            problem,
                        ));
                    }
                }
            }
        }
    }

    fn reference(&self, index: usize, name: &str, ancestry: &Ancestry) -> Result<Option<usize>, Problem> {
        let is_item = matches!(name, "item" | "index");
        let is_built_in =
            matches!(name, "message" | "input") || is_item && self.stages[index].for_each.is_some();
        let named = self.by_id.get(name).copied();
        let earlier = named.filter(|named| ancestry.precedes(*named, index));
        let (cause, fix) = match earlier {
            None if is_built_in || (name == FILES && named.is_none()) => return Ok(None),
            Some(_) if !is_built_in => return Ok(earlier),
            // Both meanings give the same text.
            Some(from) if name == "input" && self.nodes[index].incoming == [Edge { from, port: None }] => {
                return Ok(None);
            }
            Some(_) => {
                ("is both a built-in name and an earlier stage", format!("Rename the stage `{name}`."))
            }
            None if named.is_some() => {
                ("names a stage that does not come before this one", format!("Add `{name}` to `after`."))
            }
            None if is_item => {
                ("has a value only under `for_each`", "Add `for_each: {}`, or use `{{input}}`.".into())
            }
            None => {
                let fix = self.suggest(name, &["message", "input"]);
                (
                    "names no stage",
                    fix.unwrap_or_else(|| "Use `message`, `input` or an earlier stage's id.".into()),
                )
            }
        };
        Err(Problem::error("bad-reference", format!("`{{{{{name}}}}}` {cause}")).fix(fix))
    }
}

/// Which stages come before each stage: one bit for each stage that some template names.
struct Ancestry {
    bits: HashMap<usize, usize>,
    rows: Vec<Vec<u64>>,
}

impl Ancestry {
    fn of(nodes: &[Node], order: &[usize], named: impl Iterator<Item = usize>) -> Self {
        let bits: HashMap<usize, usize> = named.collect::<HashSet<_>>().into_iter().zip(0..).collect();
        let mut rows = vec![Vec::new(); nodes.len()];
        for &index in order {
            let mut row = vec![0; bits.len().div_ceil(64)];
            for edge in &nodes[index].incoming {
                row.iter_mut()
                    .zip(&rows[edge.from])
                    .for_each(|(word, earlier): (&mut u64, &u64)| *word |= earlier);
                if let Some(bit) = bits.get(&edge.from) {
                    row[bit / 64] |= 1 << (bit % 64);
                }
            }
            rows[index] = row;
        }
        Self { bits, rows }
    }

    fn precedes(&self, earlier: usize, later: usize) -> bool {
        self.bits.get(&earlier).is_some_and(|bit| self.rows[later][bit / 64] & (1 << (bit % 64)) != 0)
    }
}
