-- Everything here is derived from `runs`, so it is no part of the schema's versions or of a backup.
-- Runs are filed in the order of their rowids, and triggers keep the filed ones current.

DROP TRIGGER IF EXISTS refile_changed_run;
DROP TRIGGER IF EXISTS unfile_deleted_run;
DROP TRIGGER IF EXISTS note_leftovers;
DROP VIEW IF EXISTS run_filings;
DROP TABLE IF EXISTS run_trigrams;
DROP TABLE IF EXISTS run_totals;
DROP TABLE IF EXISTS last_filed;
DROP TABLE IF EXISTS leftovers;

-- The places that still hold traces of deleted runs: `index`, `file` and `log`. See erase.rs.
CREATE TABLE leftovers (place TEXT PRIMARY KEY, deletions INTEGER NOT NULL) WITHOUT ROWID;
-- Nothing is known of what was deleted before now.
INSERT INTO leftovers SELECT 'file', 1 FROM pragma_freelist_count WHERE freelist_count > 0 OR EXISTS (SELECT 1 FROM runs);

CREATE TRIGGER note_leftovers AFTER DELETE ON runs BEGIN
    INSERT INTO leftovers VALUES ('file', 1), ('log', 1) ON CONFLICT (place) DO UPDATE SET deletions = deletions + 1;
END;

-- It holds neither the text nor positions, and so only narrows a search down.
CREATE VIRTUAL TABLE run_trigrams USING fts5 (
    message, output, skills, content = '', contentless_delete = 1, detail = none, tokenize = trigram
);

CREATE TABLE run_totals (
    skills TEXT PRIMARY KEY,
    runs INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    tokens INTEGER NOT NULL
) WITHOUT ROWID;

-- One row. `id` tells whether rowids still mean the same: VACUUM is free to renumber them.
CREATE TABLE last_filed (place INTEGER NOT NULL, id TEXT);
INSERT INTO last_filed VALUES (0, NULL);

-- A procedure: inserting a run with the sign 1 files it, and with -1 takes it out again.
CREATE VIEW run_filings (sign, place, id, message, output, skills, status, tokens) AS SELECT 0, 0, 0, 0, 0, 0, 0, 0;
CREATE TRIGGER file_run INSTEAD OF INSERT ON run_filings BEGIN
    DELETE FROM run_trigrams WHERE rowid = new.place AND new.sign = -1;
    INSERT INTO run_trigrams (rowid, message, output, skills)
        SELECT new.place, new.message, new.output, new.skills WHERE new.sign = 1;
    INSERT INTO run_totals VALUES (new.skills, new.sign, new.sign * (new.status = 'failed'), new.sign * new.tokens)
        ON CONFLICT (skills) DO UPDATE SET
            runs = runs + excluded.runs, failures = failures + excluded.failures, tokens = tokens + excluded.tokens;
    DELETE FROM run_totals WHERE skills = new.skills AND runs = 0;
    UPDATE last_filed SET place = new.place, id = new.id WHERE place < new.place;
END;

CREATE TRIGGER refile_changed_run AFTER UPDATE OF message, output, skills, status, input_tokens, output_tokens ON runs
WHEN old.rowid <= (SELECT place FROM last_filed) BEGIN
    INSERT INTO run_filings VALUES
        (-1, old.rowid, old.id, NULL, NULL, old.skills, old.status, old.input_tokens + old.output_tokens),
        (1, new.rowid, new.id, new.message, new.output, new.skills, new.status, new.input_tokens + new.output_tokens);
END;

CREATE TRIGGER unfile_deleted_run AFTER DELETE ON runs WHEN old.rowid <= (SELECT place FROM last_filed) BEGIN
    INSERT INTO run_filings VALUES
        (-1, old.rowid, old.id, NULL, NULL, old.skills, old.status, old.input_tokens + old.output_tokens);
    INSERT INTO leftovers VALUES ('index', 1) ON CONFLICT (place) DO UPDATE SET deletions = deletions + 1;
    -- The next new run may be given this rowid again.
    UPDATE last_filed SET (place, id) = (SELECT coalesce(max(rowid), 0), id FROM runs WHERE rowid < old.rowid)
        WHERE place = old.rowid;
END;
