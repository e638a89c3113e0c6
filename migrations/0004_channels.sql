-- Messages from chats. A row outlives its text, so that a message that is delivered again is recognised.
CREATE TABLE inbox (
    channel TEXT NOT NULL,
    -- The service's name for the message.
    origin TEXT NOT NULL,
    -- Sorts by arrival.
    id TEXT NOT NULL,
    chat TEXT NOT NULL,
    -- Null once it has been acted on.
    message TEXT,
    -- The question that it answers, if it starts no run.
    answers TEXT,
    received_at BIGINT NOT NULL,
    PRIMARY KEY (channel, origin)
);
CREATE INDEX inbox_waiting ON inbox (channel, chat, id) WHERE message IS NOT NULL;

-- What is yet to be sent to a chat. It is committed together with the event that caused it.
CREATE TABLE outbox (
    id TEXT PRIMARY KEY,
    channel TEXT NOT NULL,
    chat TEXT NOT NULL,
    body TEXT NOT NULL,
    -- How many of its parts are done with.
    sent BIGINT NOT NULL,
    -- When the next part was handed to the service, or 0.
    sending_since BIGINT NOT NULL
);
CREATE INDEX outbox_by_chat ON outbox (channel, chat, id);

-- Those who have written to a bot without being listed.
CREATE TABLE people (
    channel TEXT NOT NULL,
    id TEXT NOT NULL,
    name TEXT NOT NULL,
    chat TEXT NOT NULL,
    paired BIGINT NOT NULL,
    since BIGINT NOT NULL,
    PRIMARY KEY (channel, id)
);

-- Where each schedule and gateway session stands, as JSON.
CREATE TABLE bookmarks (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);
