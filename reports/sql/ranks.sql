-- Where each piece of evidence stands among the distinct messages that a system cited, or null if it was not cited.
-- `cited` has a system's messages for each question, in the order of `place`.
WITH ranked AS (
    SELECT system, number, message_id, row_number() OVER (PARTITION BY system, number ORDER BY min(place)) AS rank
    FROM cited
    GROUP BY system, number, message_id
)
SELECT system, number, evidence, min(rank) AS rank
FROM evidence
CROSS JOIN (SELECT unnest($systems) AS system)
LEFT JOIN ranked USING (system, number, message_id)
GROUP BY ALL
ORDER BY ALL
