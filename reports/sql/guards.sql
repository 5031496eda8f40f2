-- Each reason's drops against the labels, and under a null reason all drops together. A drop is right if the label is
-- not `keep`. A sentence counts for the first guard that rejects it, so the guards' recalls add up to the total.
WITH
junk AS (SELECT count(*) FILTER (NOT keep) AS junk FROM labelled),
counted AS (
    SELECT
        reason,
        if(grouping(reason) = 0, arg_min(stage, list_position(['rules', 'labels', 'selection', 'extraction'], stage)), NULL) AS stage,
        count(*) AS dropped,
        count(*) FILTER (keep) AS facts_lost
    FROM labelled
    WHERE outcome = 'dropped'
    GROUP BY ROLLUP (reason)
),
shares AS (
    SELECT *, (dropped - facts_lost) / nullif(dropped, 0) AS "precision", (dropped - facts_lost) / nullif(junk, 0) AS recall
    FROM counted, junk
)
SELECT
    reason AS guard, stage, dropped, facts_lost,
    round("precision", 6) AS "precision",
    if(dropped > 0, wilson("precision", dropped), NULL) AS precision_interval,
    round(recall, 6) AS recall,
    if(junk > 0, wilson(recall, junk), NULL) AS recall_interval
FROM shares
ORDER BY list_position(['rules', 'labels', 'selection', 'extraction'], stage) NULLS LAST, dropped DESC, reason
