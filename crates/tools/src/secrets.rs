//! The keys that the tools' settings hold.

use std::collections::BTreeSet;

use skillwire_common::keys::in_setting;

use crate::{ToolsConfig, mcp, web};

impl ToolsConfig {
    pub fn secrets(&self) -> Vec<String> {
        let sandbox = self.sandbox.env.iter().flat_map(|(name, value)| in_setting(name, &value.to_string()));
        let search = self.web.search.iter().flat_map(web::search_secrets);
        let servers = self.mcp_servers.values().flat_map(mcp::secrets);
        sandbox.chain(search).chain(servers).collect::<BTreeSet<_>>().into_iter().collect()
    }
}
