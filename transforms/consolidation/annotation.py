"""Everything about a draft that can be worked out from its own row, and so needs working out only once."""

import polars as pl

from memsift.transforms.consolidation.subjects import MENTION, mentions, split
from memsift.transforms.schemas import Columns

ASSERTION = pl.Struct({"slot": pl.String, "value": pl.String, "yields": pl.Boolean, "ends": pl.Boolean})
ANNOTATIONS: Columns = {
    "mentions": pl.List(MENTION),
    "assertions": pl.List(ASSERTION),
    "gist": pl.String,  # what is said of the actors, the same for every wording that we can tell is the same
    "personal": pl.Boolean,  # whether the gist depends on who said it, as in "Bob likes my car"
    "repeats": pl.String,  # when the same gist is the same memory: always, daily or never
}


def annotate(drafts: pl.DataFrame) -> pl.DataFrame:
    """Add the columns of ANNOTATIONS to drafts, keeping their order."""
    claims = drafts.select("type", "subjects", "event_start", claim=pl.coalesce("claim", "text", pl.lit("")))
    claims = split(claims.with_row_index("row"))
    found = mentions(claims).group_by("row").agg(mentions=pl.struct(pl.exclude("row")))
    claims = claims.join(found, on="row", how="left", maintain_order="left").with_columns(
        assertions=pl.lit([], pl.List(ASSERTION)),
        gist=pl.col("predicate").str.to_lowercase().str.strip_chars(".!"),
        personal=True,
        repeats=pl.lit("always"),
    )
    return drafts.with_columns(claims.select(list(ANNOTATIONS)))
