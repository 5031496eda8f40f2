-- Merges staged records with the stored messages of their conversations. It yields narrow rows in their final order,
-- whose text is fetched afterwards, so that an export larger than memory stays cheap. `records` holds both kinds of row.

CREATE TEMP TABLE incoming AS
SELECT
    row_key, conversation_key, revised_at, exported_at, ordinal, deleted, forced, masked, bytes,
    -- Without an id of their own, two identical lines of one file are told apart by their turn.
    coalesce(message_id, left(sha256(identity || row_number() OVER twins), 24)) AS message_id,
    -- A file's order outranks its clock, so a time that runs backwards counts as the latest one so far.
    CASE WHEN forced THEN order_at ELSE max(sent_at) FILTER (NOT deleted) OVER so_far END AS order_at,
    coalesce(order_exported_at, exported_at) AS order_exported_at,
    coalesce(order_ordinal, ordinal) AS order_ordinal
FROM records
WHERE staged
WINDOW
    twins AS (PARTITION BY origin, coalesce(identity, message_id) ORDER BY ordinal),
    so_far AS (PARTITION BY origin, conversation_key ORDER BY ordinal ROWS UNBOUNDED PRECEDING);

CREATE TEMP TABLE new_deletions AS
SELECT message_id, coalesce(revised_at, '9999-01-01') AS revised_at FROM incoming WHERE deleted AND NOT forced
EXCEPT SELECT message_id, revised_at FROM deletions;

CREATE TEMP TABLE stored AS
SELECT
    row_key, conversation_key, revised_at, exported_at, ordinal, masked, bytes, message_id, part_id,
    order_at, order_exported_at, order_ordinal,
    -- A message without an id gets another identity when its file is read with another time zone or date order.
    source_id IS NULL AND origin IN (FROM reread) AND message_id NOT IN (FROM forgotten) AS misread
FROM records
WHERE NOT staged AND (conversation_key IN (SELECT conversation_key FROM incoming) OR origin IN (FROM reread));

CREATE TEMP TABLE winners AS
WITH
candidates AS (
    SELECT *, true AS fresh FROM incoming WHERE forced OR (NOT deleted AND message_id NOT IN (FROM forgotten))
    UNION ALL BY NAME
    SELECT *, false AS fresh, false AS forced, false AS deleted FROM stored WHERE NOT misread
),
ranked AS (
    SELECT
        row_key, message_id, conversation_key, revised_at, deleted, bytes,
        first(order_at) OVER earliest AS order_at,
        first(order_exported_at) OVER earliest AS order_exported_at,
        first(order_ordinal) OVER earliest AS order_ordinal
    FROM candidates
    WINDOW earliest AS (PARTITION BY message_id ORDER BY order_at NULLS FIRST, order_exported_at, order_ordinal)
    -- Among equal revisions a masked copy wins, so that a run without the user's patterns cannot unmask it.
    QUALIFY row_number() OVER (
        PARTITION BY message_id
        ORDER BY forced DESC, revised_at DESC NULLS LAST, masked DESC, exported_at DESC, fresh DESC, ordinal DESC
    ) = 1
)
SELECT
    row_key, message_id, order_at, order_exported_at, order_ordinal, bytes,
    -- Conversations go in the order of the files, so that neighbours are fetched from the same few.
    min(row_key) OVER (PARTITION BY conversation_key) AS conversation_number,
    row_number() OVER (
        PARTITION BY conversation_key ORDER BY order_at NULLS FIRST, order_exported_at, order_ordinal, message_id
    ) - 1 AS position
FROM ranked
ANTI JOIN (FROM deletions UNION ALL FROM new_deletions) AS gone
    ON gone.message_id = ranked.message_id AND gone.revised_at >= coalesce(ranked.revised_at, '-infinity')
WHERE NOT deleted;

FROM winners ORDER BY conversation_number, position;
