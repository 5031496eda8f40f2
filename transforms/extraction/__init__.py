"""From sentences to draft memories that stand alone."""

from memsift.transforms.extraction.drafts import extract
from memsift.transforms.extraction.options import ExtractionOptions

__all__ = ["ExtractionOptions", "extract"]
