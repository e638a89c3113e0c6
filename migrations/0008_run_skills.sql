-- One row for each skill that took part in a run. `failed` (0 or 1) and `tokens` are copied from the run, so that
-- the index alone gives a skill's totals.
CREATE TABLE run_skills (
    run TEXT NOT NULL,
    skill TEXT NOT NULL,
    failed BIGINT NOT NULL,
    tokens BIGINT NOT NULL,
    PRIMARY KEY (run, skill)
);

-- Splits `runs.skills` at its spaces, with only the functions that both databases have. Trimming all of a text's
-- other characters from its end takes off the last word.
INSERT INTO run_skills
WITH RECURSIVE words (run, skill, rest, failed, tokens) AS (
    SELECT id, CAST('' AS TEXT), trim(skills), CASE status WHEN 'failed' THEN 1 ELSE 0 END, input_tokens + output_tokens
        FROM runs
    UNION ALL
    SELECT run, substr(rest, length(rtrim(rest, replace(rest, ' ', ''))) + 1),
        rtrim(rtrim(rest, replace(rest, ' ', ''))), failed, tokens
        FROM words WHERE rest != ''
)
SELECT DISTINCT run, skill, failed, tokens FROM words WHERE skill != '';

CREATE INDEX run_skills_by_skill ON run_skills (skill, run, failed, tokens);
