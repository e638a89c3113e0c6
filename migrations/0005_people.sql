-- Who started a run, and whose later runs can recall it.
ALTER TABLE runs ADD COLUMN started_by TEXT NOT NULL DEFAULT 'owner';
ALTER TABLE runs ADD COLUMN remembered_for TEXT NOT NULL DEFAULT 'owner';
ALTER TABLE artifacts ADD COLUMN remembered_for TEXT NOT NULL DEFAULT 'owner';

-- Of earlier runs only the channel and the chat are known. Those that came by page, terminal, API or MCP stay
-- with the owner.
UPDATE runs SET started_by = 'schedule:' WHERE channel = 'schedule';
UPDATE runs SET started_by = 'webhook:', remembered_for = 'webhook:' WHERE channel = 'webhook';
UPDATE runs SET started_by = 'person:' || channel || ':', remembered_for = 'chat:' || conversation
    WHERE channel NOT IN ('web', 'cli', 'api', 'mcp', 'schedule', 'webhook');
UPDATE artifacts SET remembered_for = (SELECT runs.remembered_for FROM runs WHERE runs.id = artifacts.run)
    WHERE run IN (SELECT id FROM runs WHERE runs.remembered_for != 'owner');

CREATE INDEX runs_by_person ON runs (remembered_for, remembered_in, agent, id);

-- Set together with `decision`.
ALTER TABLE approvals ADD COLUMN answered_by TEXT;
-- The service's id for whoever wrote the message.
ALTER TABLE inbox ADD COLUMN sender TEXT NOT NULL DEFAULT '';
