-- Attachments, results, and the copies that undo restores. The bytes lie in the home under their SHA-256.
CREATE TABLE files (
    id TEXT PRIMARY KEY,
    hash TEXT NOT NULL,
    name TEXT NOT NULL,
    media_type TEXT NOT NULL,
    size BIGINT NOT NULL,
    -- Who uploaded it, or started the run that made it.
    owner TEXT NOT NULL,
    -- From then on it is deleted, unless a run uses it. NULL while a run is known to.
    expires_at BIGINT
);
CREATE INDEX files_by_hash ON files (hash);
CREATE INDEX files_by_expiry ON files (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE run_files (
    run TEXT NOT NULL,
    file TEXT NOT NULL,
    conversation TEXT NOT NULL,
    PRIMARY KEY (run, file)
);
CREATE INDEX run_files_by_file ON run_files (file);
CREATE INDEX run_files_by_conversation ON run_files (conversation);

-- The bytes again, in Base64, for servers that share a database and no disk. Part 0 is written last.
CREATE TABLE file_parts (
    hash TEXT NOT NULL,
    part BIGINT NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (hash, part)
);

-- JSON lists, or NULL for none.
ALTER TABLE runs ADD COLUMN attachments TEXT;
ALTER TABLE runs ADD COLUMN files TEXT;
