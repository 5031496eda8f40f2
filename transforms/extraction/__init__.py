"""From sentences to draft memories that stand alone."""

from memsift.transforms.extraction.options import ExtractionOptions
from memsift.transforms.extraction.rules import extract

__all__ = ["ExtractionOptions", "extract"]
