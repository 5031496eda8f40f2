"""Internal: the store on disk."""
