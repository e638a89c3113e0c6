-- One row a change to a skill, a pipeline or the directives. `entry` and `places` are JSON.
CREATE TABLE journal (
    id BIGINT PRIMARY KEY,
    kind TEXT NOT NULL,
    target TEXT NOT NULL,
    renamed_from TEXT,
    -- 1 for an edit by another program. These have a size limit of their own.
    outside BIGINT NOT NULL,
    -- The running total of bytes among the rows with the same `outside`.
    total BIGINT NOT NULL,
    -- 1 from before the files are written until they have been.
    pending BIGINT NOT NULL,
    reverted_by BIGINT,
    entry TEXT NOT NULL,
    places TEXT NOT NULL
);
CREATE INDEX journal_by_target ON journal (target, id);
CREATE INDEX journal_by_old_name ON journal (renamed_from, id) WHERE renamed_from IS NOT NULL;
CREATE INDEX journal_by_total ON journal (outside, total);
CREATE INDEX journal_pending ON journal (id) WHERE pending = 1;

-- The files of each entry, by hash. NULL stands for no file. A path's newest row is its last known state.
CREATE TABLE journal_files (
    entry BIGINT NOT NULL,
    path TEXT NOT NULL,
    before_hash TEXT,
    after_hash TEXT
);
CREATE INDEX journal_files_by_entry ON journal_files (entry);
CREATE INDEX journal_files_by_path ON journal_files (path, entry);
CREATE INDEX journal_files_by_before ON journal_files (before_hash);
CREATE INDEX journal_files_by_after ON journal_files (after_hash);

-- Raw bytes, in base64.
CREATE TABLE journal_blobs (
    hash TEXT PRIMARY KEY,
    content TEXT NOT NULL
);
