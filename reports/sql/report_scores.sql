-- A histogram of each score that has a threshold, split by what became of the sentence.
WITH scored AS (
    SELECT reason, stage, tier, score AS low_score, phatic, filler, acknowledgment, repetition, worth, storable,
        -- Confidence only decides among the sentences that got as far as a draft memory.
        CASE WHEN reason IN ('accepted', 'low_confidence') THEN confidence END AS low_confidence
    FROM decisions
    WHERE rule_reason IS NULL AND NOT trusted
),
binned AS (
    -- Scores are 32-bit, where 0.9 is a hair under 0.9; the nudge puts it in the bin that starts there.
    SELECT reason, stage, tier, floor(COLUMNS(* EXCLUDE (reason, stage, tier))::DOUBLE * $bins + 1e-4)::INTEGER, count(*) AS sentences
    FROM scored
    GROUP BY ALL
),
placed AS (
    -- What `worth` leaves out is a detail. The selector's other reasons are beyond any threshold.
    SELECT *, CASE guard
        WHEN 'worth' THEN tier IS NOT DISTINCT FROM 'detail' OR reason = 'not_lasting'
        WHEN 'storable' THEN stage IS NOT DISTINCT FROM 'selection'
            AND reason NOT IN ('not_lasting', 'quoted_text', 'role_play', 'injection', 'code')
        ELSE reason = guard
    END AS here
    FROM binned UNPIVOT (place FOR guard IN (COLUMNS(* EXCLUDE (reason, stage, tier, sentences))))
)
SELECT
    guard,
    least(place, $bins - 1) AS bin,
    coalesce(sum(sentences) FILTER (reason = 'accepted' AND NOT here), 0) AS kept,
    coalesce(sum(sentences) FILTER (here), 0) AS dropped_here,
    coalesce(sum(sentences) FILTER (reason <> 'accepted' AND NOT here), 0) AS dropped_elsewhere
FROM placed
GROUP BY guard, bin
ORDER BY guard, bin
