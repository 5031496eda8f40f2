"""Settings of the search index and of recall."""

from memsift.transforms.options import Options


class IndexOptions(Options):
    """How much a memory's surroundings count in the search index."""


class RecallOptions(Options):
    """When recall returns a memory."""
