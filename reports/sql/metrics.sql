-- The mean of each metric with its interval, for each category and, under a null category, for all questions.
SELECT
    system, category, metric,
    count(*) AS questions,
    round(avg(value), 6) AS value,
    mean_interval(avg(value), var_pop(value), count(*)) AS interval
FROM scores JOIN questions USING (number)
GROUP BY GROUPING SETS ((system, metric, k), (system, metric, k, category))
HAVING grouping(category) = 1 OR category IS NOT NULL
ORDER BY system, category NULLS FIRST, k, metric DESC
