-- Gives each staged record the id of the message that it is. `records` holds staged rows, messages and revisions.

CREATE TEMP TABLE arrivals AS
SELECT
    row_key, conversation_key, origin, ordinal, deleted, wording, version, slot, who, who_read, loose_id, traced,
    sent_at, written_at, revised_at, exported_at, markers, bytes,
    -- Without an id of their own, two identical lines of one file are told apart by their turn.
    CASE WHEN message_id IS NULL THEN row_number() OVER twins END::INTEGER AS turn,
    coalesce(message_id, left(sha256(identity || row_number() OVER twins), 24)) AS message_id,
    -- A file's order outranks its clock, so a time that runs backwards counts as the latest one so far.
    max(sent_at) FILTER (NOT deleted) OVER so_far AS order_at,
    coalesce(epoch_us(max(coalesce(written_at, sent_at)) OVER in_file), count(*) OVER in_file) AS horizon
FROM records
WHERE staged AND NOT forced
WINDOW
    twins AS (PARTITION BY origin, coalesce(identity, message_id) ORDER BY ordinal),
    so_far AS (PARTITION BY origin, conversation_key ORDER BY ordinal ROWS UNBOUNDED PRECEDING),
    in_file AS (PARTITION BY origin, conversation_key ORDER BY ordinal ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING);

CREATE TEMP TABLE touched AS
SELECT conversation_key FROM records WHERE staged
UNION FROM conversations
UNION SELECT conversation_key FROM sightings WHERE origin IN (SELECT earlier FROM reread);

CREATE TEMP VIEW seen AS FROM sightings WHERE conversation_key IN (FROM touched);

CREATE TEMP TABLE claims AS
SELECT
    message_id, coalesce(slot, message_id) AS slot, turn, who, sent_at, written_at, wording,
    bool_and(deleted OR revised_at IS NOT NULL) AS amends, min(run) = 0 AS from_format_1
FROM seen
WHERE conversation_key IN (SELECT conversation_key FROM arrivals)
GROUP BY ALL;

-- A line without an id keeps the one that it got under another time zone, date order or user.
CREATE TEMP TABLE renames AS
SELECT row_key, min(claims.message_id) AS message_id
FROM (FROM arrivals ANTI JOIN claims USING (message_id, slot) ANTI JOIN forgotten USING (message_id))
JOIN claims USING (slot, turn)
GROUP BY row_key;

-- That id may be the very one that a new line would get now.
INSERT INTO renames
SELECT row_key, left(sha256(arrivals.message_id || slot), 24)
FROM arrivals
SEMI JOIN (SELECT renames.message_id, slot AS owner FROM renames JOIN arrivals USING (row_key)) AS taken
    ON taken.message_id = arrivals.message_id AND owner <> slot
WHERE row_key NOT IN (SELECT row_key FROM renames);

-- The ids of tables that have stood for more than one speaker or time. `stages.shared_ids` tells their rows apart.
CREATE TEMP TABLE sharing AS
WITH uses AS (
    SELECT
        message_id AS slot, row_key, origin, who, who_read, sent_at, written_at, wording,
        deleted OR revised_at IS NOT NULL AS amends, false AS from_format_1
    FROM arrivals WHERE loose_id
    UNION ALL BY NAME
    SELECT * EXCLUDE (turn) FROM claims WHERE turn IS NULL
)
FROM uses
WHERE slot IN (
    SELECT slot FROM (SELECT *, hash(who, coalesce(written_at, sent_at)) AS said FROM uses)
    GROUP BY slot
    HAVING count(row_key) > 0 AND (min(said) <> max(said) OR bool_or(message_id <> slot))
);
