-- Memories by type and status.
SELECT
    type,
    count(*) FILTER (status = 'active' AND trust = 'fact') AS active,
    count(*) FILTER (status = 'active' AND trust <> 'fact') AS hearsay,
    count(*) FILTER (status IN ('superseded', 'expired')) AS outdated
FROM memories
GROUP BY type
ORDER BY count(*) DESC, type
