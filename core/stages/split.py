"""The stage that cuts messages into sentences."""

import polars as pl

from memsift.settings import Settings
from memsift.transforms.schemas import MESSAGES
from memsift.transforms.sentences.splitting import split_sentences


def split(messages: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """The sentences of whole parts, in order."""
    return split_sentences(messages.select(*MESSAGES).sort("part_id", "position"), settings.sentences)
