"""Internal: the command line. It parses, calls and prints."""
