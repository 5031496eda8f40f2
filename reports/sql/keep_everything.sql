-- Reciprocal rank fusion (Cormack et al., 2009) of BM25 and `nearest`, the ranking by cosine, within one scope.
WITH
corpus AS (SELECT count(*) AS size, avg(len(terms)) AS usual_length FROM documents),
postings AS (SELECT message_id, len(terms) AS length, unnest(terms) AS term FROM documents),
rarity AS (
    SELECT term, ln(1 + (size - count(*) + 0.5) / (count(*) + 0.5)) AS idf FROM postings, corpus GROUP BY term, size
),
matching AS (
    -- k1 = 1.2 and b = 0.75. A message's terms are distinct, so each counts once.
    SELECT number, message_id, round(sum(idf * 2.2 / (1 + 1.2 * (0.25 + 0.75 * length / usual_length))), 9) AS bm25
    FROM (SELECT number, unnest(terms) AS term FROM questions)
    JOIN rarity USING (term) JOIN postings USING (term), corpus
    GROUP BY number, message_id
),
votes AS (
    SELECT number, message_id, row_number() OVER (PARTITION BY number ORDER BY bm25 DESC, message_id) AS rank
    FROM matching
    QUALIFY rank <= $depth
    UNION ALL BY NAME
    FROM nearest
)
SELECT
    number, message_id,
    row_number() OVER (PARTITION BY number ORDER BY sum(1 / (60 + rank)) DESC, message_id) AS place
FROM votes
GROUP BY number, message_id
