"""What is indexed for each memory, and how a query ranks what the index finds."""
