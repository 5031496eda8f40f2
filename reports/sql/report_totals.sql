-- One row about the whole store.
WITH said AS (
    SELECT
        count(*) AS messages,
        count(*) FILTER (role = 'user' OR trusted) AS typed,
        sum(length(text)) FILTER (role = 'user' OR trusted) AS typed_chars,
        coalesce(sum(length(text)) FILTER (trusted OR added), 0) AS vouched_chars,
        count(DISTINCT (scope, conversation_id)) AS conversations,
        count(DISTINCT scope) AS scopes,
        min(sent_at)::DATE AS first_day,
        max(sent_at)::DATE AS last_day
    FROM messages
),
stored AS (
    SELECT
        count(*) AS memories,
        count(*) FILTER (status = 'active') AS active,
        count(*) FILTER (status = 'active' AND tier = 'lasting') AS lasting,
        coalesce(sum(length(text)) FILTER (status = 'active'), 0) AS active_chars
    FROM memories
)
SELECT *, active_chars / nullif(typed_chars, 0) AS stored_share
FROM said, stored
