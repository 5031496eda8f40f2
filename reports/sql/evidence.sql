-- The stored messages that each piece of evidence names, by the export's id or ours. Unknown evidence gets a null.
WITH
wanted AS (SELECT number, scope, unnest(evidence) AS evidence FROM questions),
named AS (
    SELECT scope, message_id, unnest(list_distinct([source_id, message_id])) AS evidence
    FROM messages SEMI JOIN questions USING (scope)
)
SELECT number, evidence, message_id FROM wanted LEFT JOIN named USING (scope, evidence) ORDER BY ALL
