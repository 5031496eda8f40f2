-- Recall at k for each setting, minimum score and split of the questions. `rankings` holds what recall found in the
-- loosest store, and a setting's reply is the first k of those memories that it keeps.
WITH
stored AS (
    SELECT DISTINCT setting, memory_id
    FROM settings JOIN sentences ON keeps(settings, sentences)
    WHERE memory_id IN (SELECT memory_id FROM rankings)
),
replies AS (
    SELECT setting, number, min(place, $k) AS places FROM rankings JOIN stored USING (memory_id) GROUP BY ALL
),
returned AS (
    SELECT setting, number, place, score, memory_id
    FROM (SELECT setting, number, unnest(places) AS place FROM replies) JOIN rankings USING (number, place)
),
found AS (
    SELECT setting, number, evidence, max(returned.score) AS score
    FROM returned
    JOIN (
        SELECT number, evidence, sentences
        FROM evidence JOIN (SELECT sentences, unnest(source_message_ids) AS message_id FROM sentences) USING (message_id)
    ) AS telling USING (number)
    JOIN settings USING (setting)
    WHERE telling.sentences.memory_id = returned.memory_id AND keeps(settings, telling.sentences)
    GROUP BY ALL
),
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
