-- Characters in active memories, against the characters that people typed.
SELECT
    (SELECT coalesce(sum(length(text)), 0)::BIGINT FROM memories WHERE status = 'active') AS stored,
    (SELECT greatest(sum(length(text)), 1)::BIGINT FROM messages WHERE role = 'user' OR trusted) AS typed
