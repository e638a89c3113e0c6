//! Which agent a skill's file belongs to.

use std::path::Path;

use skillwire_catalog::Catalog;
use skillwire_common::HomeLayout;
use skillwire_registry::real_path;
use skillwire_state::DEFAULT_AGENT;

/// The named agent in whose own folder the file is, or was. `None` for the default agent's and for shared skills.
pub fn owner_of(file: &Path, home: &Path, catalog: &Catalog) -> Option<String> {
    if let Ok(inside) = file.strip_prefix(real_path(&home.join(HomeLayout::AGENTS))) {
        return inside.iter().next()?.to_str().filter(|agent| *agent != DEFAULT_AGENT).map(String::from);
    }
    // The agent's folder may be a link, and another product may keep a folder for it too.
    let agent = catalog.agents.keys().find(|agent| {
        let folder = HomeLayout::agent_skills(agent);
        file.ancestors().any(|above| above.ends_with(&folder))
            || file.starts_with(real_path(&home.join(&folder)))
    })?;
    let is_shared = catalog.skills.values().any(|entry| file.starts_with(&*entry.root));
    (!is_shared).then(|| agent.clone())
}
