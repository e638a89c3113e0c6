-- An id from the moment at which a run was replaced. The runs from before that moment had it in their history.
ALTER TABLE runs ADD COLUMN replaced_at TEXT;
-- The latest run that uses the text.
ALTER TABLE private_texts ADD COLUMN run TEXT;
-- JSON: the tool stage that an approval stands for.
ALTER TABLE standing_approvals ADD COLUMN stage TEXT;
-- When a run that had ended or waited last went on. A summary from before that may no longer cover it.
ALTER TABLE runs ADD COLUMN resumed_at BIGINT;
CREATE INDEX runs_resumed ON runs (conversation, resumed_at) WHERE resumed_at IS NOT NULL;
