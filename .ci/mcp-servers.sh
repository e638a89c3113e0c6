#!/bin/sh
# Installs the official MCP reference servers and prints the folder that holds their programs:
#   SKILLWIRE_MCP_SERVERS=$(.ci/mcp-servers.sh) cargo test -p skillwire-tools -- --ignored
set -eu

version=2026.8.31
folder=${1:-${XDG_CACHE_HOME:-$HOME/.cache}/skillwire-ci/mcp-servers}/$version
programs=$folder/node_modules/.bin

if [ ! -x "$programs/mcp-server-everything" ] || [ ! -x "$programs/mcp-server-filesystem" ]; then
    npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund \
        "@modelcontextprotocol/server-everything@$version" \
        "@modelcontextprotocol/server-filesystem@$version" >&2
fi
echo "$programs"
