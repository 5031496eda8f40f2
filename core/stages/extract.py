"""The stage that words memories. It drafts every sentence that passed the rules, so that thresholds can move freely."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl

from memsift.settings import Settings
from memsift.stages.score import appraisals, readings
from memsift.transforms import extraction
from memsift.transforms.guards.context import READ_CHARS
from memsift.transforms.llm.analysis import analysed
from memsift.transforms.outcomes import screen_secrets

# An orphan costs a lasting memory its tier. Well under that tier, the selector's cheaper `leans` does alone.
ORPHANS_FROM_WORTH = 0.3


def extract(root: Path, scored: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """The memories that each scored sentence would become."""
    read = pl.when(pl.col("rule_reason").is_null(), pl.col("kind") == "prose").then("statement")
    scored = _with(scored, "tags", read, partial(readings, root, settings=settings))
    may_last = pl.when(pl.col("worth") >= ORPHANS_FROM_WORTH).then(read)
    scored = _with(scored, "orphans", may_last, partial(appraisals, root, settings=settings))
    drafts = extraction.extract(scored, settings.extraction, timezone=settings.time.zone)
    return screen_secrets(drafts, settings.secrets)


def analyse(root: Path, proposed: pl.DataFrame, scored: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """A language model's drafts, with the same columns as the default extractor's."""
    drafts = screen_secrets(proposed, settings.secrets)
    return analysed(_with(drafts, "tags", pl.col("claim"), partial(readings, root, settings=settings)), scored)


def _with(rows: pl.DataFrame, field: str, text: pl.Expr, model: Callable[[pl.Series], pl.Series]) -> pl.DataFrame:
    """With one field of a model's reading of each `text` that is not null."""
    rows = rows.with_columns(read=text.str.head(READ_CHARS))
    texts = rows["read"].drop_nulls().unique()
    found = pl.DataFrame({"read": texts, field: model(texts).struct.field(field)})
    return rows.join(found, on="read", how="left", maintain_order="left").drop("read")
