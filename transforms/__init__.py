"""Internal: pure functions and expressions over Polars frames."""
