# Sourced by .ci/run: installs and starts what the ignored tests talk to, and sets the variables that name it.

# PostgreSQL, on a free loopback port. It refuses to run as root.
postgres_bin=$(dirname "$(compgen -G '/usr/lib/postgresql/*/bin/initdb' | tail -n 1)")
postgres_dir=$(mktemp -d)
postgres_port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
as_postgres() { (cd / && if [ "$(id -u)" = 0 ]; then runuser -u postgres -- "$@"; else "$@"; fi); }
[ "$(id -u)" != 0 ] || chown postgres "$postgres_dir"
as_postgres "$postgres_bin/initdb" --no-sync -A trust -U skillwire -E UTF8 "$postgres_dir/data" >/dev/null
as_postgres "$postgres_bin/pg_ctl" -s -w -D "$postgres_dir/data" -l "$postgres_dir/log" \
    -o "-h 127.0.0.1 -p $postgres_port -k $postgres_dir -N 300" start
trap 'as_postgres "$postgres_bin/pg_ctl" -s -D "$postgres_dir/data" -m immediate stop; rm -rf "$postgres_dir"' EXIT
export SKILLWIRE_TEST_POSTGRES="postgres://skillwire@127.0.0.1:$postgres_port/postgres"

# The official MCP reference servers.
SKILLWIRE_MCP_SERVERS=$(.ci/mcp-servers.sh "$CACHE/mcp-servers")
export SKILLWIRE_MCP_SERVERS

# The official clients, from PyPI.
[ -x "$CACHE/python/bin/pip" ] || python3 -m venv "$CACHE/python"
"$CACHE/python/bin/pip" install --quiet --disable-pip-version-check mcp openai schemathesis uv
export SKILLWIRE_TEST_PYTHON="$CACHE/python/bin/python"
