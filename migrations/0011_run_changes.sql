-- For each path that a run changed, what it was before and after. Other effects that no undo takes back are here too.
CREATE TABLE run_changes (
    run TEXT NOT NULL,
    -- A hash of what the record is about.
    subject TEXT NOT NULL,
    -- JSON.
    record TEXT NOT NULL,
    PRIMARY KEY (run, subject)
);
