"""Internal: one reader for each chat export format."""
