-- Wilson's 95% interval for a share `p` seen in `n` trials. Unlike p ± 1.96 standard errors, it stays within 0 and 1,
-- and does not shrink to a point when every trial succeeds: 10 of 10 gives 0.72 to 1.
CREATE TEMP MACRO wilson_bound(p, n, z) AS
    (p + z * z / (2 * n) + z * sqrt(greatest(p * (1 - p), 0) / n + z * z / (4 * n * n))) / (1 + z * z / n);
CREATE TEMP MACRO wilson(p, n) AS
    [round(abs(wilson_bound(p, n, -1.96::DOUBLE)), 4), round(wilson_bound(p, n, 1.96::DOUBLE), 4)];

-- The same for the mean of scores from 0 to 1. Partial credit varies less than a coin of that mean does, and so counts
-- as more trials. One coin is added to the scores, or a handful of equal ones would look certain.
CREATE TEMP MACRO mean_interval(mean, variance, n) AS wilson(
    mean, n * coalesce((n + 1) / (1 + n * variance / nullif(mean * (1 - mean), 0)), 1)
);

-- What a hit at this rank adds to DCG.
CREATE TEMP MACRO gain(rank) AS 1 / log2(rank + 1);

-- What the thresholds of one setting make of a sentence: `guards.decision.decide` and `outcomes.settle`, restated.
-- `asked` is the share of min_score that the sentence is held to, and null if its labels are not judged.
CREATE TEMP MACRO worthy(setting, sentence) AS sentence.chosen OR coalesce(sentence.worth >= setting.min_worth, false);
CREATE TEMP MACRO passes(setting, sentence) AS
    sentence.viable
    AND (sentence.exempt OR sentence.confidence >= setting.min_confidence)
    AND (
        worthy(setting, sentence)
        OR (NOT sentence.lasting_only AND coalesce(sentence.storable >= setting.min_storable, true))
    )
    AND (
        sentence.asked IS NULL
        OR (
            sentence.score >= round(setting.min_score * sentence.asked, 4)::FLOAT
            AND sentence.phatic < setting.phatic
            AND sentence.filler < setting.filler
            AND sentence.acknowledgment < setting.acknowledgment
            AND coalesce(sentence.repetition < setting.repetition, true)
        )
    );
-- A sentence that is joined to the one before it, its `head`, is kept with that one and has its tier.
CREATE TEMP MACRO joined(setting, sentence) AS coalesce(passes(setting, sentence.head), false);
CREATE TEMP MACRO keeps(setting, sentence) AS joined(setting, sentence) OR passes(setting, sentence);
CREATE TEMP MACRO keeps_as_lasting(setting, sentence) AS
    if(joined(setting, sentence), worthy(setting, sentence.head), passes(setting, sentence) AND worthy(setting, sentence));
