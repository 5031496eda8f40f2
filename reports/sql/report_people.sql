-- A few lasting memories of each of the people who have most. Choosing by hash keeps them from night to night.
WITH about AS (
    SELECT scope, memory_id, text, unnest(subject_person_ids) AS person_id, unnest(subject_names) AS name
    FROM memories
    WHERE status = 'active' AND tier = 'lasting'
)
SELECT
    scope, min(name) AS name, count(*) AS memories,
    min_by(
        {'memory_id': memory_id, 'text': if(length(text) > $chars, left(text, $chars) || '…', text)},
        hash(memory_id), $count
    ) AS sample
FROM about
GROUP BY scope, person_id
ORDER BY memories DESC, scope, person_id
LIMIT $people
