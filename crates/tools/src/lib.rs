//! Built-in tools, the sandbox and the MCP client, behind grants.
