"""One reading of English that extraction, consolidation and search share: words, clauses, people and dates."""
