-- The sentences whose outcome under each setting is not that under setting 0, which is the one in force.
-- Examples are those that still have their old outcome under `nearer`, the step before, so that no step repeats another.
WITH kept AS (
    SELECT setting, message_id, sentence, keeps(settings, sentences) AS kept, keeps_as_lasting(settings, sentences) AS lasting
    FROM settings, sentences
)
SELECT
    steps.setting,
    count(*) FILTER (this.kept AND NOT now.kept) AS gained,
    count(*) FILTER (now.kept AND NOT this.kept) AS lost,
    count(*) FILTER (this.lasting) AS lasting,
    coalesce(
        min_by(statement, (message_id, sentence), $examples) FILTER (this.kept != before.kept OR this.lasting != before.lasting),
        []
    ) AS examples
FROM steps
JOIN kept AS this USING (setting)
JOIN (FROM kept WHERE setting = 0) AS now USING (message_id, sentence)
JOIN (SELECT setting AS nearer, * EXCLUDE (setting) FROM kept) AS before USING (nearer, message_id, sentence)
JOIN sentences USING (message_id, sentence)
GROUP BY steps.setting
