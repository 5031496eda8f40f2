"""Archives, JSON, tables and times, whatever the format."""
