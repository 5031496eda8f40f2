-- Recall at k for each setting, minimum score and split of the questions. `rankings` holds what recall found in the
-- loosest store, and a setting's reply is the first k of those memories that it keeps.
WITH
told AS (
    -- A memory that was said twice cites only the sentences that the setting keeps.
    SELECT DISTINCT setting, memory_id, unnest(cites) AS message_id
    FROM settings JOIN (FROM sentences SEMI JOIN rankings USING (memory_id)) AS ranked ON corrected OR keeps(settings, ranked)
),
replies AS (
    SELECT setting, number, min(place, $k) AS places
    FROM rankings JOIN (SELECT DISTINCT setting, memory_id FROM told) USING (memory_id)
    GROUP BY ALL
),
returned AS (
    SELECT setting, number, place, score, memory_id
    FROM (SELECT setting, number, unnest(places) AS place FROM replies) JOIN rankings USING (number, place)
),
cited AS (
    SELECT setting, number, message_id, max(score) AS score
    FROM returned
    JOIN (SELECT number, place, unnest(cites) AS message_id, generate_subscripts(cites, 1) AS nth FROM rankings)
        USING (number, place)
    SEMI JOIN told USING (setting, memory_id, message_id)
    GROUP BY setting, number, message_id
    -- As in ranks.sql, k counts distinct messages.
    QUALIFY row_number() OVER (PARTITION BY setting, number ORDER BY min((place << 32) + nth)) <= $k
),
found AS (SELECT setting, number, evidence, max(score) AS score FROM cited JOIN evidence USING (number, message_id) GROUP BY ALL),
floors AS (SELECT unnest($min_scores) AS min_recall_score),
splits AS (SELECT held_out, count(*) AS size FROM questions GROUP BY held_out),
recalled AS (
    SELECT setting, min_recall_score, held_out, sum(1 / wanted) AS recalled
    FROM found JOIN questions USING (number) JOIN floors ON score >= min_recall_score
    GROUP BY ALL
),
lengths AS (
    SELECT setting, min_recall_score, held_out, count(*) AS returned
    FROM returned JOIN questions USING (number) JOIN floors ON score >= min_recall_score
    GROUP BY ALL
)
SELECT
    setting, min_recall_score, held_out,
    round(coalesce(recalled, 0) / size, 6) AS recall,
    coalesce(returned, 0) / size AS returned
FROM (SELECT setting FROM settings) CROSS JOIN floors CROSS JOIN splits
LEFT JOIN recalled USING (setting, min_recall_score, held_out)
LEFT JOIN lengths USING (setting, min_recall_score, held_out)
