"""Internal: what people change in a store themselves."""
