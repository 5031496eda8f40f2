"""The stage that words memories. It drafts every sentence that passed the rules, so that thresholds can move freely."""

from pathlib import Path

import polars as pl

from memsift.settings import Settings
from memsift.stages.score import readings
from memsift.transforms import extraction
from memsift.transforms.guards.context import READ_CHARS
from memsift.transforms.llm.analysis import analysed
from memsift.transforms.outcomes import screen_secrets


def extract(root: Path, scored: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """The memories that each scored sentence would become."""
    read = pl.when(pl.col("rule_reason").is_null(), pl.col("kind") == "prose").then("statement")
    drafts = extraction.extract(_tagged(root, scored, read, settings), settings.extraction, timezone=settings.time.zone)
    return screen_secrets(drafts, settings.secrets)


def analyse(root: Path, proposed: pl.DataFrame, scored: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """A language model's drafts, with the same columns as the default extractor's."""
    drafts = screen_secrets(proposed, settings.secrets)
    return analysed(_tagged(root, drafts, pl.col("claim"), settings), scored)


def _tagged(root: Path, rows: pl.DataFrame, text: pl.Expr, settings: Settings) -> pl.DataFrame:
    rows = rows.with_columns(read=text.str.head(READ_CHARS))
    texts = rows["read"].drop_nulls().unique()
    tags = pl.DataFrame({"read": texts, "tags": readings(root, texts, settings).struct.field("tags")})
    return rows.join(tags, on="read", how="left", maintain_order="left").drop("read")
