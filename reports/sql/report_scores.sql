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
    SELECT reason, floor(COLUMNS(* EXCLUDE reason)::DOUBLE * $bins + 1e-4)::INTEGER, count(*) AS sentences
    FROM scored
    GROUP BY ALL
)
SELECT
    guard,
    least(place, $bins - 1) AS bin,
    coalesce(sum(sentences) FILTER (reason = 'accepted'), 0) AS kept,
    coalesce(sum(sentences) FILTER (reason = guard), 0) AS dropped_here,
    coalesce(sum(sentences) FILTER (reason NOT IN ('accepted', guard)), 0) AS dropped_elsewhere
FROM binned UNPIVOT (place FOR guard IN (COLUMNS(* EXCLUDE (reason, sentences))))
GROUP BY guard, bin
ORDER BY guard, bin
