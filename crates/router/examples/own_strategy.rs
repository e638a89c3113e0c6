//! Replaces narrowing, ranking and search: `cargo run -p skillwire-router --example own_strategy`.

use std::path::Path;
use std::sync::Arc;

use skillwire_catalog::{Catalog, Entry, parse_skill};
use skillwire_protocol::Candidate;
use skillwire_router::{BuiltinRanker, Query, Router, RoutingConfig, Strategy};

struct OurTeam;

impl Strategy for OurTeam {
    /// Only the admin agent is offered skills with the tag `admin`.
    fn narrow(&self, query: &Query, entry: &Entry) -> bool {
        query.agent == "admin" || !entry.skill.tags.iter().any(|tag| tag == "admin")
    }

    /// Our own skills come first.
    fn rank(&self, query: &Query, limit: usize, builtin: BuiltinRanker) -> Vec<Candidate> {
        let mut candidates = builtin(query, limit);
        candidates.sort_by_key(|candidate| !candidate.id.starts_with("team-"));
        candidates
    }

    /// `find_skills` gives only skills that share a word with the search.
    fn search(&self, query: &Query, limit: usize, builtin: BuiltinRanker) -> Vec<Candidate> {
        builtin(query, limit).into_iter().filter(|candidate| !candidate.words.is_empty()).collect()
    }
}

fn main() {
    let mut catalog = Catalog::default();
    for (name, tag) in [("deploy", "ops"), ("team-release", "ops"), ("force-deploy", "admin")] {
        let file =
            format!("---\nname: {name}\ndescription: Deploys a service\ntags: [{tag}]\n---\nDeploy it.");
        let skill =
            Arc::new(parse_skill(Path::new("SKILL.md"), file.as_bytes()).value.expect("a valid skill"));
        let entry = Entry::new(skill);
        catalog.skills.insert(name.into(), entry);
    }

    // The engine takes this router as it would the built-in one.
    let router = Router::new(RoutingConfig::default(), None, None, Arc::new(drop)).with_strategy(OurTeam);
    router.update(Arc::new(catalog));
    print!("{}", router.shortlist(&Query::new("deploy the billing service")).text);
}
