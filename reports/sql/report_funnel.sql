-- How many sentences get past each stage. Every judged message has exactly one sentence 0.
SELECT
    count(*) FILTER (sentence = 0) AS judged_messages,
    count(*) AS sentences,
    count(*) FILTER (stage IS DISTINCT FROM 'rules') AS past_rules,
    count(*) FILTER (stage IS NULL OR stage IN ('selection', 'extraction')) AS past_labels,
    count(*) FILTER (stage IS NULL OR stage = 'extraction') AS past_selection,
    count(*) FILTER (outcome = 'kept') AS kept,
    count(*) FILTER (rule_reason IS NULL AND NOT english) AS not_english
FROM decisions
