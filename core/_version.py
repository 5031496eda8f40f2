"""The release. It is part of every stage's fingerprint, so an upgrade redoes what the new code may do better."""

__version__ = "0.2.0"
