-- What the stored messages were read from.
SELECT format, count(*) AS files, sum(records) AS records
FROM sources
WHERE records > 0
GROUP BY format
ORDER BY records DESC, format
