-- Every metric at every cutoff, for each system and question. Relevance is binary, and an empty reply scores zero.
WITH
counted AS (
    SELECT
        system, number, k,
        count(*) AS wanted,
        count(DISTINCT rank) FILTER (rank <= k) AS hits,
        count(*) FILTER (rank <= k) AS found,
        min(rank) FILTER (rank <= k) AS first_hit,
        list_sum(list_transform(list(DISTINCT rank) FILTER (rank <= k), lambda hit: gain(hit))) AS dcg
    FROM ranks CROSS JOIN (SELECT unnest($cutoffs) AS k)
    GROUP BY ALL
),
scored AS (
    SELECT
        system, number, k,
        found / wanted AS recall,
        (found > 0)::DOUBLE AS hit_rate,
        hits / k AS precision,
        coalesce(1 / first_hit, 0) AS mrr,
        coalesce(dcg, 0) / list_sum([gain(best) FOR best IN generate_series(1, least(wanted, k))]) AS ndcg
    FROM counted
)
SELECT system, number, name || '@' || k AS metric, k, value
FROM scored UNPIVOT (value FOR name IN (recall, hit_rate, "precision", mrr, ndcg))
