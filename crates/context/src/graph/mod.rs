//! The import graph of the source files, ranked with PageRank.

mod resolve;

use std::sync::Arc;

use rayon::prelude::*;

use self::resolve::{Resolver, Target};
use crate::index::{File, Language, parent};

/// PageRank's usual chance of following an edge.
const DAMPING: f32 = 0.85;
const ROUNDS: usize = 20;

/// A source file, or a Go package, whose name ends in `/` and which leads to its files.
pub struct Module {
    pub path: Arc<str>,
    pub imports: Vec<usize>,
    /// What it imports from beyond the workspace.
    pub external: Vec<Box<str>>,
}

pub struct Graph {
    /// In the order of their paths.
    pub modules: Vec<Module>,
    /// The source files, with those that the others lean on most first.
    pub ranked: Vec<usize>,
}

fn go_package(path: &str) -> Option<String> {
    (path.ends_with(".go") && !path.ends_with("_test.go")).then(|| package_path(parent(path)))
}

fn package_path(folder: &str) -> String {
    format!("{}/", if folder.is_empty() { "." } else { folder })
}

impl Graph {
    pub fn new<'a>(files: impl Iterator<Item = &'a File> + Clone) -> Self {
        let sources = files.clone().filter(|file| Language::of(&file.path).is_some());
        let mut nodes: Vec<(Arc<str>, Option<&File>)> =
            sources.clone().map(|file| (Arc::clone(&file.path), Some(file))).collect();
        nodes.extend(sources.filter_map(|file| Some((go_package(&file.path)?.into(), None))));
        nodes.sort_by(|a, b| a.0.cmp(&b.0));
        nodes.dedup_by(|a, b| a.0 == b.0);

        let resolver = Resolver::new(nodes.iter().map(|(path, _)| &**path), files);
        let module = |(own, (path, file)): (usize, &(Arc<str>, Option<&File>))| {
            let mut imports = Vec::new();
            let mut external = Vec::new();
            for target in file.iter().flat_map(|file| resolver.targets(file)) {
                match target {
                    Target::Module(number) => imports.extend(Some(number).filter(|number| *number != own)),
                    Target::External(name) => external.push(name),
                }
            }
            imports.sort_unstable();
            imports.dedup();
            external.sort_unstable();
            external.dedup();
            Module {
                path: Arc::clone(path),
                imports,
                external: external.into_iter().map(Into::into).collect(),
            }
        };
        let mut graph =
            Self { modules: nodes.par_iter().enumerate().map(module).collect(), ranked: Vec::new() };
        for (number, (path, _)) in nodes.iter().enumerate() {
            if let Some(package) = go_package(path).and_then(|package| graph.find(&package)) {
                graph.modules[package].imports.push(number);
            }
        }
        let weights = page_rank(&graph.modules);
        graph.ranked = (0..nodes.len()).filter(|number| nodes[*number].1.is_some()).collect();
        graph.ranked.sort_by(|a, b| weights[*b].total_cmp(&weights[*a]));
        graph
    }

    pub fn find(&self, path: &str) -> Option<usize> {
        self.modules.binary_search_by(|module| (*module.path).cmp(path)).ok()
    }
}

fn page_rank(modules: &[Module]) -> Vec<f32> {
    (0..ROUNDS).fold(vec![1.0; modules.len()], |weights, _| {
        let mut next = vec![1.0 - DAMPING; modules.len()];
        for (module, weight) in modules.iter().zip(weights) {
            let share = DAMPING * weight / module.imports.len() as f32;
            module.imports.iter().for_each(|target| next[*target] += share);
        }
        next
    })
}
