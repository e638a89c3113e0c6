-- The version of the format in which a batch of events was written. Older ones are upgraded as they are read.
ALTER TABLE run_events ADD COLUMN version BIGINT NOT NULL DEFAULT 1;

ALTER TABLE runs ADD COLUMN error_code TEXT;
-- Both are part of `input_tokens`.
ALTER TABLE runs ADD COLUMN cached_input_tokens BIGINT NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN cache_write_tokens BIGINT NOT NULL DEFAULT 0;
