-- Sentences by reason code, commonest first. `code` is the one reason that two stages give; it is listed under the first.
SELECT
    reason,
    arg_min(stage, list_position(['rules', 'labels', 'selection', 'extraction'], stage)) AS stage,
    count(*) AS sentences,
    count(*) / sum(count(*)) OVER () AS share
FROM decisions
GROUP BY reason
ORDER BY sentences DESC, reason
