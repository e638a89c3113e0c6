-- Everything here is derived from `runs`, so it is no part of the schema's versions or of a backup.
-- Runs are indexed in the order of their rowids, and triggers keep the indexed ones current.

-- Version 0.1.0 made these.
DROP TRIGGER IF EXISTS refile_changed_run;
DROP TRIGGER IF EXISTS unfile_deleted_run;
DROP VIEW IF EXISTS run_filings;
DROP TABLE IF EXISTS run_totals;
DROP TABLE IF EXISTS last_filed;

DROP TRIGGER IF EXISTS reindex_changed_run;
DROP TRIGGER IF EXISTS unindex_deleted_run;
DROP TRIGGER IF EXISTS note_leftovers;
DROP TABLE IF EXISTS run_trigrams;
DROP TABLE IF EXISTS last_indexed;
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
    message, output, content = '', contentless_delete = 1, detail = none, tokenize = trigram
);

-- One row: the rowid of the last indexed run. `id` tells whether rowids still mean the same, since VACUUM is free
-- to renumber them.
CREATE TABLE last_indexed (place INTEGER NOT NULL, id TEXT);
INSERT INTO last_indexed VALUES (0, NULL);

CREATE TRIGGER index_runs AFTER UPDATE ON last_indexed BEGIN
    INSERT INTO run_trigrams (rowid, message, output)
        SELECT rowid, message, output FROM runs WHERE rowid > old.place AND rowid <= new.place;
END;

CREATE TRIGGER reindex_changed_run AFTER UPDATE OF message, output ON runs
WHEN old.rowid <= (SELECT place FROM last_indexed) BEGIN
    DELETE FROM run_trigrams WHERE rowid = old.rowid;
    INSERT INTO run_trigrams (rowid, message, output) VALUES (new.rowid, new.message, new.output);
END;

CREATE TRIGGER unindex_deleted_run AFTER DELETE ON runs WHEN old.rowid <= (SELECT place FROM last_indexed) BEGIN
    DELETE FROM run_trigrams WHERE rowid = old.rowid;
    INSERT INTO leftovers VALUES ('index', 1) ON CONFLICT (place) DO UPDATE SET deletions = deletions + 1;
    -- The next new run may be given this rowid again.
    UPDATE last_indexed SET (place, id) = (SELECT coalesce(max(rowid), 0), id FROM runs WHERE rowid < old.rowid)
        WHERE place = old.rowid;
END;
