-- A few sentences for each reason. Choosing by hash spreads them over the store, and keeps them from night to night.
WITH chosen AS (
    SELECT unnest(min_by({'message_id': message_id, 'sentence': sentence}, hash(message_id, sentence), $count), recursive := true)
    FROM decisions
    WHERE reason <> 'opted_out'
    GROUP BY reason
)
SELECT reason, message_id, detail, if(length(text) > $chars, left(text, $chars) || '…', text) AS text
FROM decisions SEMI JOIN chosen USING (message_id, sentence)
ORDER BY reason, message_id, sentence
