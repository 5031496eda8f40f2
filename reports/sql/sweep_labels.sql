-- For each setting and stratum: its sentences by their outcome then and under setting 0, and what their labels say.
WITH decided AS (SELECT setting, message_id, sentence, stratum, keep, keeps(settings, sentences) AS kept FROM settings, sentences)
SELECT
    setting, stratum, kept, kept_now,
    count(*) AS sentences, count(keep) AS labelled, count(*) FILTER (keep) AS facts
FROM decided
JOIN (SELECT message_id, sentence, kept AS kept_now FROM decided WHERE setting = 0) USING (message_id, sentence)
GROUP BY ALL
ORDER BY ALL
