"""Which drafts repeat or replace earlier ones. The pair model judges the meaning, and rules say who may change what."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from memsift.transforms.consolidation.candidates import Vectors, candidates, closest
from memsift.transforms.consolidation.options import ConsolidationOptions

# "I moved to Rome in 2015" says nothing against where someone lived last year. People are loose about dates, though.
DATE_SLACK = pl.duration(days=90)
RIVALS_FROM = 0.3
# Most pairs in a long history both hold, so a change has to be surer there: its odds fall with the crowd, and twice
# as fast against a plan or within one day, unless a figure has changed. People restate those more than they end them.
CROWD_FROM, CROWD_UP_TO, CROWD_POWER = 5, 25, 1.5
# From this crowd, only what stands and is one clear fact can be replaced. Of a longer claim, only a part may change.
CROWDED, ONE_FACT_CHARS = 10, 120
REPEAT_LIKENESS, REPEAT_NEW_TOPICS = 0.6, 1

EARLIER, LATER = pl.col("earlier"), pl.col("later")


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

    def old(column: str) -> pl.Expr:
        return pl.lit(drafts[column]).gather(EARLIER)

    def new(column: str) -> pl.Expr:
        return pl.lit(drafts[column]).gather(LATER)

    def same(*columns: str) -> pl.Expr:
        return pl.all_horizontal(old(column).eq_missing(new(column)) for column in columns)

    def overlap(column: str) -> pl.Expr:
        return old(column).list.set_intersection(new(column)).list.len() > 0

    own_word = old("personal") & (old("trust") == "fact")
    about_others = (old("trust") == "hearsay") & (new("trust") == "hearsay")
    by_holder = same("holder") & ~(own_word & (new("trust") == "hearsay") & ~overlap("subject_person_ids"))
    by_holder &= ~(about_others & ~overlap("subject_person_ids") & ~overlap("topics"))
    by_holder &= same("speaker_id") | (old("trust") == "hearsay")
    # What is the team's, any member may change. "We" is as often a household, so the two must name one thing.
    common = ~old("personal") & ~new("personal") & overlap("topics") & (old("type") != "event")
    common &= (old("type") != "preference") | old("instruction")
    in_order = same("conversation_id") | (old("observed_at").is_not_null() & new("observed_at").is_not_null())
    long_ago = (new("event_end") + DATE_SLACK < old("observed_at").dt.date()) & new("past") & ~new("negated")
    # "Take that off my list" gives the pair model nothing to compare. The selector has said that it ends something.
    points_back = new("ends") & new("leans") & ~new("accepted") & (old("type") == "task")
    points_back &= same("conversation_id", "speaker_id") & (LATER - EARLIER == 1)
    may_replace = (by_holder | common | points_back) & in_order & ~same("message_id") & ~long_ago.fill_null(False)
    stands = ((old("tier") == "lasting") | (old("type") == "task")) & (old("claim").str.len_chars() <= ONE_FACT_CHARS)
    may_replace &= (new("crowd") < CROWDED) | (stands & ~old("leans") & (~new("leans") | new("ends")))
    may_replace &= ~new("leans") | new("ends") | overlap("topics") | (LATER - EARLIER == 1)

    no_new_particular = new("particulars").list.set_difference(old("particulars")).list.len() == 0
    may_repeat = same("cast", "teller", "event_start", "event_end") & no_new_particular & new("accepted")
    may_repeat &= (pl.col("likeness") >= REPEAT_LIKENESS) & same("instruction")
    may_repeat &= ~(old("claim") + new("claim")).str.contains(
        "?", literal=True
    )  # two answers differ by their questions
    may_repeat &= new("topics").list.set_difference(old("topics")).list.len() <= REPEAT_NEW_TOPICS
    # "Tea to coffee" and "2 cats and 3 dogs" say something else in another order, which the model hardly sees.
    words = [side("gist").str.split(" ").list.sort() for side in (old, new)]
    figures = [side("particulars").list.filter(pl.element().str.contains(r"\d")) for side in (old, new)]
    may_repeat &= (words[0] != words[1]) & ((figures[0] == figures[1]) | (figures[1].list.len() < 2))
    may_repeat &= same("day") | ~(old("recurs") | new("recurs"))
    pairs = pairs.filter(old("accepted"), old("embedded").is_not_null(), new("embedded").is_not_null())
    pairs = closest(
        pairs.with_columns(may_replace=may_replace, may_repeat=may_repeat).filter(
            pl.col("may_replace") | pl.col("may_repeat"), ~same("gist", "cast", "event_start")
        )
    )

    def worded(side: Callable[[str], pl.Expr]) -> pl.Expr:
        return pl.when(same("holder") & ~same("speaker_id")).then(side("as_own")).otherwise(side("claim"))

    pairs = pairs.hstack(models.relate(pairs.select("likeness", first=worded(old), then=worded(new))))
    # A column, because inside `over` each group would get its own copy of the drafts.
    replaces = pl.col("replaces")
    pairs = pairs.with_columns(replaces=pl.when(points_back).then(1).otherwise(replaces).clip(upper_bound=0.999))
    doubt = (pl.max_horizontal(new("crowd"), new("position")).clip(CROWD_FROM, CROWD_UP_TO) / CROWD_FROM) ** CROWD_POWER
    new_figure = (figures[0].list.len() > 0) & (figures[1].list.set_difference(figures[0]).list.len() > 0)
    unlikely = (same("day") | (old("type") == "plan")) & ~new_figure
    # The facts of one sentence were parted so that each can change alone.
    likeliest = replaces == replaces.max().over(LATER, old("message_id"), old("sentence"))
    odds = replaces / (1 - replaces) / doubt ** (1 + unlikely.cast(pl.Int8))
    return pairs.select(
        "earlier",
        "later",
        replaces=pl.when(pl.col("may_replace") & likeliest).then(odds / (1 + odds)).round(3).cast(pl.Float32),
        repeats=pl.when("may_repeat").then(pl.when(worded(old) == worded(new)).then(1).otherwise("repeats")),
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
