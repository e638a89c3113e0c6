-- A run that an edit or a retry has replaced is no longer remembered.
UPDATE runs SET remembered_in = NULL WHERE replaced = 1;
DELETE FROM artifacts WHERE run IN (SELECT id FROM runs WHERE replaced = 1);
