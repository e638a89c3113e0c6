-- The workspace in which later runs of the same agent can recall this one. NULL once it is forgotten.
ALTER TABLE runs ADD COLUMN remembered_in TEXT;
CREATE INDEX runs_by_memory ON runs (remembered_in, agent, id);

-- What runs wrote and tested. Ids sort by time.
CREATE TABLE artifacts (
    id TEXT PRIMARY KEY,
    remembered_in TEXT NOT NULL,
    agent TEXT NOT NULL,
    conversation TEXT NOT NULL,
    run TEXT NOT NULL,
    kind TEXT NOT NULL,
    title TEXT NOT NULL,
    content TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX artifacts_by_memory ON artifacts (remembered_in, agent, id);
CREATE INDEX artifacts_by_conversation ON artifacts (conversation);

-- Prompts that hold loaded context or memory. Unlike `texts`, they are deleted with their conversation.
CREATE TABLE private_texts (
    hash TEXT NOT NULL,
    conversation TEXT NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (hash, conversation)
);
CREATE INDEX private_texts_by_conversation ON private_texts (conversation);
