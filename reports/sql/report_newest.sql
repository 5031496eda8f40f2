-- The active memories that were said last.
SELECT memory_id, scope, type, observed_at::DATE AS day, if(length(text) > $chars, left(text, $chars) || '…', text) AS text
FROM memories
WHERE status = 'active'
ORDER BY observed_at DESC NULLS LAST, memory_id
LIMIT $count
