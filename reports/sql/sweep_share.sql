-- The characters stored under each setting. A memory lasts while any sentence that says it is kept, or a person has
-- corrected it.
WITH stored AS (
    SELECT setting, memory_id, any_value(chars) AS chars
    FROM settings JOIN sentences ON corrected OR keeps(settings, sentences)
    WHERE memory_id IS NOT NULL
    GROUP BY setting, memory_id
)
SELECT setting, coalesce(sum(chars), 0) / $typed AS stored_share, count(memory_id) AS memories
FROM settings LEFT JOIN stored USING (setting)
GROUP BY setting
