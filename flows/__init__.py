"""Internal: Prefect flows, a thin shell over the stages."""
