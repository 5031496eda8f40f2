"""Everything about a draft that can be worked out from its own row, and so needs working out only once."""

import polars as pl

from memsift.transforms.consolidation.assertions import ASSERTION, POINTING, assertions
from memsift.transforms.consolidation.lexicon import holds
from memsift.transforms.consolidation.mentions import MENTION, mentions
from memsift.transforms.consolidation.subjects import split
from memsift.transforms.consolidation.wording import canonical, gist
from memsift.transforms.schemas import Columns

ANNOTATIONS: Columns = {
    "mentions": pl.List(MENTION),
    "assertions": pl.List(ASSERTION),
    "gist": pl.String,  # what is said of the actors, equal for wordings that mean the same
    "personal": pl.Boolean,  # whether the gist depends on who said it, as in "Bob likes my car"
    "repeats": pl.String,  # when an equal gist is the same memory: always, daily (on the same day) or never
}

# What happens once is the same event whenever it is retold. Anything else may have happened again.
ONCE = (
    r"was born|grew up|graduated|studied|majored|moved|relocated|married|got (?:married|engaged|divorced)|founded|"
    r"started|joined|stopped|quit|retired|chose|decided|switched|was diagnosed|used to|died|passed away|lived|worked"
)
HAPPENED = r"[a-z]+[^e ]ed|went|had|was|were|did|got|met|won|lost|made|took|gave|bought|sold|ran|saw|ate|spent|paid"
UNRESOLVED_TIME = r"today|tonight|tomorrow|yesterday|ago|(?:last|next|this) (?:week|weekend|month|year|night|[a-z]+day)"


def annotate(drafts: pl.DataFrame) -> pl.DataFrame:
    """Add the columns of ANNOTATIONS to drafts, keeping their order."""
    claims = drafts.select(
        "type",
        "event_start",
        subjects=pl.when(pl.col("subjects").list.len() > 0).then("subjects"),
        claim=pl.coalesce(pl.col("claim").replace("", None), "text", pl.lit("")),
    )
    claims = split(claims.with_row_index("row"))
    claims = claims.with_columns(
        wording=canonical(claims["predicate"]),
        own=pl.col("actors").list.first().str.to_lowercase().is_in(["i", "we"]) & (pl.col("actors").list.len() == 1),
    )
    for name, found in (("mentions", mentions(claims)), ("assertions", assertions(claims))):
        lists = found.group_by("row").agg(pl.struct(pl.exclude("row")).alias(name))
        claims = claims.join(lists, on="row", how="left", maintain_order="left").with_columns(
            pl.col(name).fill_null([])
        )

    wording = pl.col("wording")
    short = wording.str.count_matches(" ", literal=True) < 9
    vague = short & holds(wording, POINTING)
    happened = wording.str.contains(f"^(?:{HAPPENED}|need to) ") | (pl.col("type") == "event")
    undated = happened & pl.col("event_start").is_null() & ~wording.str.contains(f"^(?:{ONCE})(?: |$)")
    recurring = undated | holds(wording, UNRESOLVED_TIME)
    doubt = (
        pl.col("reported").str.extract("(?i)(think|believe|guess|suspect|reckon|maybe|perhaps|sure)").str.to_lowercase()
    )
    annotations = claims.select(
        "mentions",
        "assertions",
        gist=pl.concat_str(doubt, gist(wording), separator=": ", ignore_nulls=True),
        personal=~pl.col("own") & holds(wording, "I|me|my|we|us|our"),
        repeats=pl.when(vague).then(pl.lit("never")).when(recurring).then(pl.lit("daily")).otherwise(pl.lit("always")),
    )
    return drafts.with_columns(annotations)
