"""The stage that cuts messages into sentences."""

import polars as pl

from memsift.settings import Settings
from memsift.transforms.schemas import MESSAGES
from memsift.transforms.secrets.masking import mask_widely
from memsift.transforms.sentences.splitting import split_sentences


def split(messages: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """The sentences of whole parts, in order."""
    ordered = messages.select(*MESSAGES).sort("part_id", "position")
    # A message that was stored before a signal existed keeps its text, but nothing is derived from the match.
    return split_sentences(ordered.with_columns(text=mask_widely(ordered, settings.secrets)), settings.sentences)
