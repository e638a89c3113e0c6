-- Only BIGINT and TEXT, which mean the same in SQLite and PostgreSQL. Times are milliseconds since 1970.

-- One row a run, for lists. Ids sort by time. `owner` is the process that executes it.
CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    status TEXT NOT NULL,
    owner TEXT NOT NULL,
    -- Set by a caller that may send the same request again.
    idempotency_key TEXT,
    conversation TEXT NOT NULL,
    agent TEXT NOT NULL,
    channel TEXT NOT NULL,
    pipeline TEXT,
    -- The ids of the skills that ran, with a space on both sides of each.
    skills TEXT NOT NULL,
    -- 1 for a built-in command, which the model is not shown in later turns.
    builtin BIGINT NOT NULL,
    -- 1 once a retry or an edit has taken its place in the conversation.
    replaced BIGINT NOT NULL DEFAULT 0,
    message TEXT NOT NULL,
    output TEXT,
    error TEXT,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);
CREATE UNIQUE INDEX runs_by_key ON runs (idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE INDEX runs_by_conversation ON runs (conversation, id);
CREATE INDEX runs_by_status ON runs (status, updated_at);
CREATE INDEX runs_by_pipeline ON runs (pipeline, id) WHERE pipeline IS NOT NULL;

-- The record that a run resumes from: a JSON array of the events from number `first` on.
-- The key also stops two processes from continuing the same run.
CREATE TABLE run_events (
    run TEXT NOT NULL,
    first BIGINT NOT NULL,
    events TEXT NOT NULL,
    PRIMARY KEY (run, first)
);

-- Prompts and file versions, which many runs share.
CREATE TABLE texts (
    hash TEXT PRIMARY KEY,
    content TEXT NOT NULL
);

CREATE TABLE conversations (
    id TEXT PRIMARY KEY,
    title TEXT NOT NULL,
    agent TEXT NOT NULL,
    pinned TEXT,
    -- The model is shown only the runs after the one with this id.
    history_from TEXT,
    updated_at BIGINT NOT NULL
);
CREATE INDEX conversations_by_time ON conversations (updated_at);

-- Only those that their run has yet to act on. `decision` is set once, by the first answer.
CREATE TABLE approvals (
    id TEXT PRIMARY KEY,
    run TEXT NOT NULL,
    approval TEXT NOT NULL,
    decision TEXT
);

CREATE TABLE standing_approvals (
    id TEXT PRIMARY KEY,
    tool TEXT NOT NULL,
    skill TEXT,
    conversation TEXT,
    created_at BIGINT NOT NULL
);

-- `hash` is the SHA-256 of the token, which is not kept. `scopes` is a JSON list.
CREATE TABLE tokens (
    hash TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    scopes TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

-- The leases of the servers that share a PostgreSQL database.
CREATE TABLE servers (
    id TEXT PRIMARY KEY,
    alive_until BIGINT NOT NULL
);

-- Work that only one process may do at a time, such as holding a chat channel.
CREATE TABLE duties (
    name TEXT PRIMARY KEY,
    owner TEXT NOT NULL
);
