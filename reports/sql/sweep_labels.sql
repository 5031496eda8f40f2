-- For each setting and stratum: the sentences that it keeps and those that it drops, and what their labels say.
SELECT
    setting, stratum, keeps(settings, sentences) AS kept,
    count(*) AS sentences, count(keep) AS labelled, count(*) FILTER (keep) AS facts
FROM settings, sentences
GROUP BY ALL
ORDER BY ALL
