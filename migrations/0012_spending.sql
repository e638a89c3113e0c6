-- Costs are in billionths of a US dollar. NULL where a price is unknown, as it is for all earlier runs.
ALTER TABLE runs ADD COLUMN cost BIGINT;
UPDATE runs SET cost = 0 WHERE input_tokens + output_tokens = 0;

-- The totals of model calls. They hold no text of anyone's, and outlast the runs, so that deleting a conversation
-- frees no budget. `day` counts from 1970 in UTC. `skill` and `schedule` are empty where there was none.
CREATE TABLE spending (
    day BIGINT NOT NULL,
    skill TEXT NOT NULL,
    model TEXT NOT NULL,
    schedule TEXT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cached_input_tokens BIGINT NOT NULL,
    cache_write_tokens BIGINT NOT NULL,
    -- Of the calls whose price is known, and how many tokens the others had.
    cost BIGINT NOT NULL,
    unpriced_tokens BIGINT NOT NULL,
    PRIMARY KEY (day, skill, model, schedule)
);

-- Of earlier runs only the day is known.
INSERT INTO spending
SELECT updated_at / 86400000, '', '', '', SUM(input_tokens), SUM(output_tokens), SUM(cached_input_tokens),
    SUM(cache_write_tokens), 0, SUM(input_tokens + output_tokens)
    FROM runs WHERE input_tokens + output_tokens > 0 GROUP BY updated_at / 86400000;
