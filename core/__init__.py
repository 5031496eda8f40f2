"""Turn exported chat logs into a small, clean store of long-term memories."""
