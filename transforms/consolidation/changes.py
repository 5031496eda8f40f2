"""Which drafts repeat or replace earlier ones. The pair model judges the meaning, and rules say who may change what."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from memsift.transforms.consolidation.candidates import Vectors, candidates, closest
from memsift.transforms.consolidation.options import ConsolidationOptions
from memsift.transforms.consolidation.permissions import (
    CROWDED,
    EARLIER,
    LATER,
    ONE_FACT_CHARS,
    Pair,
    may_repeat,
    may_replace,
    points_back,
)
from memsift.transforms.odds import times_odds

RIVALS_FROM = 0.3
# Most pairs in a long history both hold, so a change has to be surer there: its odds fall with the crowd, and twice
# as fast against a plan or within one day, unless a figure has changed. People restate those more than they end them.
# A repeat's odds fall half as fast.
CROWD_FROM, CROWD_UP_TO, CROWD_POWER = 5, 46, 1.5


class Models(NamedTuple):
    """What consolidation asks of the models. Both may answer from a cache."""

    embed: Callable[[pl.Series], Vectors]
    # From rows of `first`, `then` and `likeness` to rows of `replaces` and `repeats`.
    relate: Callable[[pl.DataFrame], pl.DataFrame]


def verdicts(drafts: pl.DataFrame, models: Models) -> pl.DataFrame:
    """Pairs of an `earlier` and a `later` draft, with `replaces` and `repeats`, each null where the rules forbid it."""
    judged = drafts.filter(pl.col("embedded").is_not_null())
    known = models.embed(judged["embedded"])
    vectors = np.zeros((drafts.height, known.shape[1]), dtype=np.float32)
    vectors[judged["order"].to_numpy()] = known
    pairs = candidates(drafts, vectors)
    pair = Pair(drafts)
    old, new, same = pair.old, pair.new, pair.same
    pairs = pairs.filter(old("accepted"), old("embedded").is_not_null(), new("embedded").is_not_null())
    pairs = closest(
        pairs.with_columns(may_replace=may_replace(pair), may_repeat=may_repeat(pair)).filter(
            pl.col("may_replace") | pl.col("may_repeat"), ~same("gist", "cast", "event_start")
        )
    )

    def worded(side: Callable[[str], pl.Expr]) -> pl.Expr:
        return pl.when(same("holder") & ~same("speaker_id")).then(side("as_own")).otherwise(side("claim"))

    pairs = pairs.hstack(models.relate(pairs.select("likeness", first=worded(old), then=worded(new))))
    replaces = pl.col("replaces")
    pairs = pairs.with_columns(replaces=pl.when(points_back(pair)).then(1).otherwise(replaces).clip(upper_bound=0.999))
    history = pl.max_horizontal(new("crowd"), new("position"))
    doubt = (history.clip(CROWD_FROM, CROWD_UP_TO) / CROWD_FROM) ** CROWD_POWER
    figures = pair.figures()
    new_figure = (figures[0].list.len() > 0) & (figures[1].list.set_difference(figures[0]).list.len() > 0)
    unlikely = (same("day") | (old("type") == "plan")) & ~new_figure
    # In a long sentence with several figures, the model often compares the wrong one.
    rambles = (history >= CROWDED) & (new("claim").str.len_chars() > ONE_FACT_CHARS)
    against = doubt ** (1 + unlikely.cast(pl.Int8)) * (1 + rambles.cast(pl.Int8))
    # The facts of one sentence were parted so that each can change alone.
    likeliest = replaces == replaces.max().over(LATER, old("message_id"), old("sentence"))
    replaces, repeats = times_odds(replaces, 1 / against), times_odds(pl.col("repeats"), 1 / doubt.sqrt())
    return pairs.select(
        "earlier",
        "later",
        replaces=pl.when(pl.col("may_replace") & likeliest).then(replaces),
        repeats=pl.when("may_repeat").then(pl.when(worded(old) == worded(new)).then(1).otherwise(repeats)),
    )


def settle_changes(
    drafts: pl.DataFrame, pairs: pl.DataFrame, options: ConsolidationOptions
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The drafts with `first`, the earliest that says the same, and the changes between such groups.

    A change has the `first` of what it is against, the `later` draft, its `score`, and whether it is `applied`.
    """
    replacing = pl.col("replaces") >= pl.lit(options.replace_from, pl.Float32)
    exact = pl.struct("scope", "cast", "teller", "gist", "event_start", "event_end", day=pl.when("recurs").then("day"))
    repeats = pl.concat(
        [
            pairs.filter(pl.col("repeats") >= pl.lit(options.repeat_from, pl.Float32)).select(
                EARLIER, LATER, "repeats"
            ),
            drafts.filter("accepted")
            .select(earlier=pl.col("order").shift().over(exact), later="order", repeats=pl.lit(2, pl.Float32))
            .drop_nulls(),
        ]
    )
    # What was replaced in between is said anew: the second stay of "Oslo, Porto, Oslo" is a memory of its own.
    ended = pairs.filter(replacing).group_by("earlier").agg(ended_by=LATER.min())
    repeats = repeats.join(ended, on="earlier", how="left").filter((pl.col("ended_by") > LATER).fill_null(True))
    repeats = repeats.sort("repeats", "earlier").unique("later", keep="last")
    first = np.arange(drafts.height, dtype=np.uint32)
    first[repeats["later"].to_numpy()] = repeats["earlier"].to_numpy()
    while (first != first[first]).any():
        first = first[first]
    drafts = drafts.with_columns(first=first)

    groups = drafts.group_by("first").agg(
        last=pl.col("order").max(),
        vouched_by=pl.col("speaker_id").filter(pl.col("personal") & (pl.col("trust") == "fact")).first(),
    )
    changes = (
        pairs.filter(pl.col("replaces") >= min(RIVALS_FROM, options.replace_from))
        .with_columns(first=pl.lit(pl.Series(first)).gather(EARLIER))
        .join(groups, on="first")
        .filter(
            pl.col("last") < LATER,
            (pl.col("vouched_by") == pl.lit(drafts["speaker_id"]).gather(LATER)).fill_null(True),
        )
        .group_by("first", "later")
        .agg(score=pl.col("replaces").max(), applied=replacing.any())
        .sort("first", "later")
    )
    # Nothing that comes after the first replacement matters.
    return drafts, changes.filter(pl.col("applied").cum_sum().shift(fill_value=0).over("first") == 0)
