-- Why each piece of evidence in `missed` was not recalled. Its `near` says that only the minimum score kept it out.
WITH
cited AS (
    -- 'active' sorts first, so one active memory is enough.
    SELECT message_id, min(status) AS status
    FROM (SELECT unnest(source_message_ids) AS message_id, status FROM memories)
    GROUP BY message_id
),
traced AS (
    SELECT
        system, number, evidence, message_id, status, near, sentences.stage AS dropped_by, reason, detail
    FROM missed
    JOIN evidence USING (number, evidence)
    JOIN questions USING (number)
    LEFT JOIN cited USING (message_id)
    LEFT JOIN sentences USING (message_id)
    -- "Hi! I got the job." is blamed on what dropped the sentence that is most like the question and its answer.
    QUALIFY row_number() OVER (
        PARTITION BY system, number, evidence
        ORDER BY
            status NULLS LAST, len(list_intersect(questions.terms, sentences.terms)) DESC, reason = 'secret' DESC,
            length(sentences.text) DESC, message_id, sentence
    ) = 1
)
SELECT
    system AS mode, number, evidence, message_id,
    CASE
        WHEN message_id IS NULL THEN 'never_ingested'
        WHEN status = 'active' THEN if(near, 'under_min_score', 'ranked_too_low')
        WHEN status IS NOT NULL THEN status
        WHEN reason IS NULL THEN 'not_judged'
        WHEN reason = 'secret' THEN 'secret'
        WHEN dropped_by IN ('rules', 'labels') THEN 'guard'
        ELSE 'not_extracted'
    END AS stage,
    if(status IS NULL, reason, NULL) AS reason,
    if(status IS NULL, detail, NULL) AS detail
FROM traced
ORDER BY mode, number, evidence
