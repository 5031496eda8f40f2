"""Internal: the stages of a run, as plain functions."""
