"""The stage that turns away plain junk by rules. It needs no model."""

import polars as pl

from memsift.settings import Settings
from memsift.transforms.guards.language import is_english
from memsift.transforms.guards.rules import apply_rules


def guard(sentences: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """Sentences with the rules' verdict and their language."""
    return apply_rules(sentences, settings.rules, enabled=settings.gate.enabled).with_columns(
        rule_reason="reason",
        rule_detail="detail",
        english=is_english(pl.when(pl.col("reason").is_null()).then("statement")).fill_null(True),
    )
