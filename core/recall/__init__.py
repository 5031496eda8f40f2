"""Internal: search, and the policy that decides when to use it."""
