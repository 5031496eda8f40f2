-- The memories that were superseded last, each with its successor or else the sentence that ended it.
WITH latest AS (
    SELECT memory_id, scope, text, superseded_by, valid_until, count(*) OVER () AS total
    FROM memories
    WHERE status = 'superseded'
    ORDER BY valid_until DESC NULLS LAST, memory_id
    LIMIT $count
)
SELECT
    latest.memory_id, latest.scope, latest.valid_until::DATE AS day, total,
    left(latest.text, $chars) AS text, left(coalesce(successors.text, decisions.statement), $chars) AS successor
FROM latest
LEFT JOIN memories AS successors ON successors.memory_id = latest.superseded_by
LEFT JOIN changes ON changes.memory_id = latest.memory_id AND changes.applied
LEFT JOIN decisions ON decisions.message_id = changes.message_id AND decisions.sentence = changes.sentence
ORDER BY latest.valid_until DESC NULLS LAST, latest.memory_id
