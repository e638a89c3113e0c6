# Copy what you need into config.yaml in the home (~/.skillwire). Every key is optional, and most take effect
# when you save. docs/configuration.md lists all keys, and schemas/config.schema.json lets an editor check them.

model: local:qwen3
providers:
  local: { kind: openai, base_url: "http://127.0.0.1:11434/v1", context_window: 8192, images: false }
  anthropic: { api_key_env: ANTHROPIC_API_KEY }
model_aliases:
  fast: local:qwen3:4b

# restricted: no tools with effects. supervised: they wait for you. autonomous: they run.
permissions: supervised

skills_dir: ~/my-skills
foreign_skills: true # also load ~/.claude/skills and the like
offline: false # true: never download a model

# Budgets in US dollars. They need a price for each model: see docs/costs.md.
# limits: { usd_per_run: 0.50, usd_per_day: 10 }

server: { host: 127.0.0.1, port: 7455 }

filesystem:
  allowed_paths: [] # folders beyond the workspace
  deny_patterns: ["*.pem"] # on top of .env files

web:
  search: { provider: searxng, url: "http://127.0.0.1:8888" }

mcp_servers:
  github: { command: github-mcp-server, args: [stdio] }

# Secrets that only one skill's commands get. `skillwire skills key set` writes them: see docs/needs.md.
# skill_keys:
#   skills/tides: { TIDE_KEY: "the secret" }

# Bots, schedules and webhooks: see docs/channels.md.
# channels:
#   telegram: { token_env: TELEGRAM_BOT_TOKEN, allow: [123456789], chats: [123456789] }
# schedules:
#   - { name: morning, schedule: "0 8 * * *", skill: researcher, message: What is new in Rust?, channel: telegram }
