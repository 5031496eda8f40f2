-- A histogram of each score that has a threshold, split by what became of the sentence.
WITH scored AS (
    SELECT reason, score AS low_score, phatic, filler, acknowledgment, repetition,
        -- Confidence only decides among the sentences that got as far as a draft memory.
        CASE WHEN reason IN ('accepted', 'low_confidence') THEN confidence END AS low_confidence
    FROM decisions
    WHERE rule_reason IS NULL AND NOT trusted
),
binned AS (
    -- Scores are 32-bit, where 0.9 is a hair under 0.9; the nudge puts it in the bin that starts there.
    SELECT guard, reason, least(floor(value::DOUBLE * $bins + 1e-4), $bins - 1)::INTEGER AS bin
    FROM scored UNPIVOT (value FOR guard IN (low_score, phatic, filler, acknowledgment, repetition, low_confidence))
)
SELECT
    guard,
    bin,
    count(*) FILTER (reason = 'accepted') AS kept,
    count(*) FILTER (reason = guard) AS dropped_here,
    count(*) FILTER (reason NOT IN ('accepted', guard)) AS dropped_elsewhere
FROM binned
GROUP BY guard, bin
ORDER BY guard, bin
