-- Decides, from the sightings of the conversations that are touched, which messages exist, in which version and order.
-- It yields narrow rows, whose text is fetched afterwards, so that an export larger than memory stays cheap.

UPDATE arrivals SET slot = coalesce(slot, arrivals.message_id), message_id = renames.message_id
FROM renames WHERE renames.row_key = arrivals.row_key;

CREATE TEMP VIEW new_sightings AS
SELECT
    message_id, conversation_key, getvariable('run')::INTEGER AS run, origin, NULL::INTEGER AS replaced_in, deleted,
    wording, version, slot, turn, who, sent_at, written_at, revised_at, horizon, exported_at,
    exported_at AS first_exported_at, ordinal, order_at, exported_at AS order_exported_at, ordinal AS order_ordinal
FROM arrivals
WHERE getvariable('run') IS NOT NULL;

-- Lines without an id that other settings now read as other messages, in the same file or in one that has grown.
CREATE TEMP TABLE misread AS
WITH lost AS (
    SELECT message_id, earlier, reread.origin, ordinal, wording
    FROM seen JOIN reread ON seen.origin = earlier
    ANTI JOIN arrivals USING (message_id) ANTI JOIN forgotten USING (message_id)
    WHERE turn IS NOT NULL AND replaced_in IS NULL
)
SELECT message_id, earlier AS origin FROM lost WHERE earlier = lost.origin
UNION SELECT message_id, earlier FROM lost SEMI JOIN arrivals USING (origin, ordinal, wording);

CREATE TEMP VIEW live AS
FROM seen ANTI JOIN misread USING (message_id, origin) WHERE replaced_in IS NULL
UNION ALL BY NAME FROM new_sightings;

CREATE TEMP TABLE gone AS
SELECT message_id, max(coalesce(revised_at, '9999-01-01')) AS deleted_at
FROM (SELECT message_id, revised_at FROM live WHERE deleted UNION ALL FROM deletions)
GROUP BY message_id;

-- Several columns are packed into one number that sorts as they do, since only aggregates of numbers spill to disk.
CREATE TEMP TABLE versions AS
FROM (
    SELECT
        message_id, version, conversation_key, wording, max(revised_at) AS revised_at, min(run) AS first_run,
        max(horizon) AS horizon,
        max((epoch_us(exported_at)::HUGEINT * (1 << 30) + run) * (1 << 27) + ordinal) AS latest,
        min(
            (coalesce(epoch_us(order_at), -1e17::BIGINT)::HUGEINT * (1::BIGINT << 42) + epoch_ms(order_exported_at))
            * (1 << 27) + order_ordinal
        ) AS place
    FROM live WHERE NOT deleted GROUP BY ALL
) AS held
ANTI JOIN gone ON gone.message_id = held.message_id AND deleted_at >= coalesce(revised_at, '-infinity');

-- Where no `edited_at` tells, a wording is outdated if it stands only in files that a fuller export overlaps. Otherwise
-- the one wins that appeared last. Its first appearance counts, so a fresh copy of an old export changes nothing.
CREATE TEMP TABLE rivals AS
WITH
disputed AS (SELECT message_id, conversation_key FROM versions GROUP BY ALL HAVING min(wording) <> max(wording)),
nearby AS (FROM live WHERE NOT deleted AND conversation_key IN (SELECT conversation_key FROM disputed)),
reaches AS (SELECT message_id, wording, max(horizon) AS reach FROM versions SEMI JOIN disputed USING (conversation_key) GROUP BY ALL),
overtaken AS (
    SELECT DISTINCT origin, conversation_key, true AS overtaken
    FROM nearby JOIN reaches USING (message_id, wording) WHERE reach > horizon
)
SELECT
    message_id, wording, min(first_exported_at) AS appeared_at, min(run) AS appeared_in,
    bool_and(overtaken IS NOT NULL) AND max(horizon) < max(max(horizon)) OVER (PARTITION BY message_id) AS outdated
FROM nearby SEMI JOIN disputed USING (message_id) LEFT JOIN overtaken USING (origin, conversation_key)
GROUP BY message_id, wording;

CREATE TEMP TABLE stored AS
SELECT row_key, message_id, conversation_key, part_id, wording, version, markers, bytes, added, forced, deleted, current
FROM records
WHERE forced OR (NOT staged AND conversation_key IN (FROM touched));

CREATE TEMP TABLE turned_away AS
SELECT row_key, origin, message_id IN (FROM forgotten) AS by_id
FROM arrivals
WHERE NOT deleted AND (by_id OR (traced AND NOT EXISTS (
    FROM stored WHERE stored.message_id = arrivals.message_id AND stored.wording = arrivals.wording
)));

-- The text of each version. The copy with most masks wins, so that a run without the user's patterns cannot unmask it.
CREATE TEMP TABLE texts AS
FROM (
    SELECT row_key, message_id, version, wording, markers, bytes, false AS fresh FROM stored
    WHERE CASE WHEN forced THEN NOT deleted ELSE message_id NOT IN (SELECT message_id FROM stored WHERE forced) END
    UNION ALL
    SELECT row_key, message_id, version, wording, markers, bytes, true FROM arrivals ANTI JOIN turned_away USING (row_key)
    WHERE NOT deleted
)
QUALIFY row_number() OVER (PARTITION BY message_id, version ORDER BY markers DESC, fresh DESC, row_key DESC) = 1;

CREATE TEMP TABLE ranked AS
SELECT
    message_id, version, conversation_key, versions.wording, revised_at, first_run, row_key, bytes,
    min(place) OVER (preferred ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS place,
    row_number() OVER preferred = 1 AS best,
    -- A version whose text has been erased cannot win.
    row_key IS NOT NULL AND count(row_key) OVER (preferred ROWS UNBOUNDED PRECEDING) = 1 AS wins
FROM versions LEFT JOIN rivals USING (message_id, wording) LEFT JOIN texts USING (message_id, version)
WINDOW preferred AS (
    PARTITION BY message_id
    ORDER BY revised_at DESC NULLS LAST, coalesce(markers > 0, false) DESC, outdated, appeared_at DESC, appeared_in DESC,
        latest DESC, version
);

CREATE TEMP VIEW winners AS
SELECT row_key, message_id, conversation_key, wording, revised_at, first_run, bytes, place FROM ranked WHERE wins
UNION ALL BY NAME
SELECT row_key, message_id, conversation_key, wording, bytes FROM stored SEMI JOIN texts USING (row_key) WHERE added;

-- The other versions are kept for as long as an undo could bring them back.
CREATE TEMP TABLE kept AS
WITH needs AS (
    SELECT message_id, version, greatest(ranked.first_run, winners.first_run) AS needed_until
    FROM ranked JOIN winners USING (message_id) WHERE NOT wins
    UNION ALL
    SELECT message_id, version, coalesce(replaced_in, getvariable('run')) FROM seen ANTI JOIN gone USING (message_id)
    WHERE replaced_in IS NOT NULL OR message_id IN (SELECT message_id FROM misread)
)
SELECT row_key, message_id, wording, max(needed_until)::INTEGER AS needed_until
FROM texts JOIN needs USING (message_id, version) ANTI JOIN winners USING (row_key)
WHERE needed_until >= getvariable('history_from') AND message_id NOT IN (FROM forgotten)
GROUP BY ALL;

SELECT
    row_key, message_id, bytes,
    -- Conversations go in the order of the files, so that neighbours are fetched from the same few.
    min(row_key) OVER (PARTITION BY conversation_key) AS conversation_number,
    row_number() OVER (PARTITION BY conversation_key ORDER BY place, message_id) - 1 AS position
FROM winners
ORDER BY conversation_number, position;
