"""The quality gate: rules first, then label scores."""
