"""The stage that holds stored scores to the thresholds. It is all that runs again when one of them moves."""

import polars as pl

from memsift.settings import Settings
from memsift.transforms.outcomes import apply_gate, settle


def decide(scored: pl.DataFrame, drafts: pl.DataFrame, settings: Settings) -> tuple[pl.DataFrame, pl.DataFrame]:
    """One outcome for each sentence, and the drafts with their tier and whether they are accepted."""
    return settle(apply_gate(scored, settings.gate), drafts, settings.gate, settings.extraction.min_confidence)
