"""Settings of extraction."""

from typing import Literal

from memsift.transforms.options import Options, Share


class ExtractionOptions(Options):
    """How sentences become memories."""

    backend: Literal["rules", "llm"] = "rules"
    """What writes the memories: `rules` needs no model, `llm` asks a language model."""
    min_confidence: Share = 0.4
    """Memories with a lower confidence are not stored."""
    attachments: bool = True
    """Whether a note that describes an attachment, such as `[photo: a red canoe]`, becomes a memory."""
