-- An id from the moment at which a run was replaced. The runs from before that moment had it in their history.
ALTER TABLE runs ADD COLUMN replaced_at TEXT;
-- The latest run that uses the text.
ALTER TABLE private_texts ADD COLUMN run TEXT;
-- JSON: the tool stage that an approval stands for.
ALTER TABLE standing_approvals ADD COLUMN stage TEXT;
