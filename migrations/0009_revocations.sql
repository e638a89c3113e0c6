-- What was revoked, so that restoring an older backup does not bring it back. `name` is a token's hash, or a
-- bot's channel and a person's id, joined by a colon.
CREATE TABLE revocations (
    name TEXT PRIMARY KEY
);
