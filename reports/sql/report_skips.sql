-- Input that was left out, by cause, faults first. An example's file, place and detail can name people.
SELECT
    cause,
    expected,
    sum(count) AS count,
    count(DISTINCT file) AS files,
    min({'file': file, 'position': position, 'detail': detail}) FILTER ($text) AS example
FROM skips
GROUP BY cause, expected
ORDER BY expected, count DESC, cause
