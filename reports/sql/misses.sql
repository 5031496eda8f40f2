-- Why each piece of evidence in `missed` was not recalled. Its `near` says that only the minimum score kept it out.
WITH
-- 'active' sorts first, so one active memory is enough.
cited_messages AS (
    SELECT message_id, min(status) AS message_status
    FROM (SELECT unnest(source_message_ids) AS message_id, status FROM memories)
    GROUP BY message_id
),
cited_sentences AS (
    SELECT message_id, sentence, min(status) AS sentence_status FROM citations JOIN memories USING (memory_id) GROUP BY ALL
),
fates AS (
    SELECT
        sentences.*,
        -- A message with no kept sentence is still cited if it is the question that a short reply answers.
        coalesce(
            sentence_status,
            if(outcome = 'kept' OR NOT bool_or(outcome = 'kept') OVER (PARTITION BY message_id), message_status, NULL)
        ) AS status
    FROM sentences LEFT JOIN cited_sentences USING (message_id, sentence) LEFT JOIN cited_messages USING (message_id)
),
traced AS (
    SELECT system, number, evidence, message_id, status, near, stage AS dropped_by, reason, detail, text
    FROM missed
    JOIN evidence USING (number, evidence)
    JOIN questions USING (number)
    LEFT JOIN fates USING (message_id)
    -- "Nice weather! I got the job." is blamed on the fate of the sentence that is most like the answer and the
    -- question. One word of the question is too little to put the blame on a dropped sentence beside a stored one.
    QUALIFY row_number() OVER (
        PARTITION BY system, number, evidence
        ORDER BY
            (near AND status = 'active') IS TRUE DESC,
            2 * len(list_intersect(answer_terms, terms)) + len(list_intersect(question_terms, terms))
            + (status IS NOT NULL)::INTEGER DESC,
            status NULLS LAST, reason = 'secret' DESC, length(text) DESC, message_id, sentence
    ) = 1
)
SELECT
    system AS mode, number, evidence, message_id,
    CASE
        WHEN message_id IS NULL THEN 'never_ingested'
        WHEN near THEN 'under_min_score'
        WHEN status = 'active' THEN 'ranked_too_low'
        WHEN status IS NOT NULL THEN status
        WHEN reason IS NULL THEN 'not_judged'
        WHEN reason = 'secret' THEN 'secret'
        WHEN dropped_by IN ('rules', 'labels', 'selection') THEN 'guard'
        ELSE 'not_extracted'
    END AS stage,
    if(status IS NULL AND NOT near, reason, NULL) AS reason,
    if(status IS NULL AND NOT near, detail, NULL) AS detail,
    text
FROM traced
ORDER BY mode, number, evidence
