"""Internal: evaluation, tuning and the HTML report, in DuckDB SQL."""
