-- Memories by tier and status.
SELECT
    tier,
    count(*) FILTER (status = 'active') AS active,
    count(*) FILTER (status IN ('superseded', 'expired')) AS outdated,
    count(*) FILTER (status = 'rejected') AS rejected
FROM memories
GROUP BY tier
ORDER BY tier DESC
