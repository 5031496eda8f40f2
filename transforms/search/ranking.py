"""From the candidates that the index found to scores from 0 to 1.

A score is absolute, not relative to the other candidates, so that a threshold can say that nothing is relevant.
"""

from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import chain

import numpy as np
import polars as pl

from memsift.transforms.search.documents import SURROUNDINGS
from memsift.transforms.search.intent import Intent
from memsift.transforms.search.options import IndexOptions, RecallOptions

# The relevance at which a score is 0.5, and how much more raises its odds e-fold.
MIDPOINT, SPREAD = 0.53, 0.15
# The same for the cross-encoder's logits. Trained on web search, it is harsh on chat.
RERANK_MIDPOINT, RERANK_SPREAD = -5.0, 2.5
# As BM25's k1: how soon more sightings of a word stop adding to its score.
SATURATION = 0.7
RELATED_SIGHTING = 0.3  # what "dog" counts for a query about a pet
NOT_ONES_OWN = 1.0
USUAL_TERMS = 15  # in a message
# People tell of an event for about a week.
TOLD_WITHIN = timedelta(days=7)
LONG_EVENT = timedelta(days=31)


@dataclass(frozen=True)
class Query:
    """A request, understood."""

    terms: dict[str, float]  # each term's share of the query's weight
    person_ids: tuple[str, ...] = ()
    source_keys: tuple[str, ...] = ()
    related: dict[str, list[str]] = field(default_factory=dict)  # other terms that may stand for one
    intent: Intent = "open"
    of_oneself: bool = False  # the asker is known, and says "I" or "my"
    period: tuple[date, date] | None = None


def rank(candidates: pl.DataFrame, query: Query, index: IndexOptions, options: RecallOptions) -> pl.DataFrame:
    """Add `odds`, the log-odds of relevance, to rows of FEATURES and `cosine`."""
    prior = {
        "personal": options.personal_weight,
        "open": 0,
        "general": -options.general_penalty,
        "small_talk": -options.small_talk_penalty,
    }
    relevance = (
        pl.col("cosine")
        + options.words_weight * pl.col("words")
        + prior[query.intent]
        - options.person_weight * _about_others(query)
        + options.date_weight * _in_period(query)
        - options.hearsay_penalty * (pl.col("trust") == "hearsay")
    )
    own, share = pl.col("relevance"), options.conversation_weight
    if query.of_oneself:  # once the asker's own deadline is found, other people's are beside the point
        others = _about_others(query) == 1
        own = own - NOT_ONES_OWN * (others & ~others.get(own.arg_max()))
    blended = (1 - share) * own + share * own.max().over("sitting")
    return (
        candidates.with_columns(words=_words_found(candidates, query, index))
        .with_columns(relevance=relevance)
        .with_columns(odds=(blended - MIDPOINT) / SPREAD)
    )


def blend(ranked: pl.DataFrame, logits: pl.Series, options: RecallOptions) -> pl.DataFrame:
    """Mix the cross-encoder's logits for the first rows into `odds`. Rows that it did not read count as its worst."""
    read = ((logits - RERANK_MIDPOINT) / RERANK_SPREAD).cast(pl.Float64)
    read = read.extend_constant(read.min(), ranked.height - len(read))
    return ranked.with_columns(odds=(1 - options.rerank_weight) * pl.col("odds") + options.rerank_weight * pl.lit(read))


def ordered(ranked: pl.DataFrame, options: RecallOptions) -> pl.DataFrame:
    """Add `score`, and put the best first."""
    repeat = ~pl.col("message_id").is_first_distinct()
    odds = pl.col("odds") - repeat * options.same_message_penalty / SPREAD
    return (
        ranked.sort("odds", "memory_id", descending=[True, False])
        .with_columns(score=1 / (1 + (-odds).exp()))
        .sort("score", descending=True, maintain_order=True)
    )


def _words_found(candidates: pl.DataFrame, query: Query, index: IndexOptions) -> pl.Series | pl.Expr:
    """The weighted share of the query's terms that a memory or its surroundings hold, as in BM25F."""
    if not query.terms:
        return pl.lit(0.0)
    weights = {"own": pl.lit(1.0)}
    for place, offsets in SURROUNDINGS.items():
        # A word says less about a long message than about a short one.
        length = pl.col(f"{place}_terms").str.count_matches(" ", literal=True) / (USUAL_TERMS * len(offsets))
        weights[place] = getattr(index, place) * 2 / (1 + length)
    sightings = pl.sum_horizontal(
        weight * pl.col(f"{place}_terms").str.contains(pl.col("term"), literal=True)
        for place, weight in weights.items()
    )
    forms = list(dict.fromkeys(chain(query.terms, *query.related.values())))
    counts_for = np.array(
        [
            [(form == term) + RELATED_SIGHTING * (form in query.related.get(term, ())) for term in query.terms]
            for form in forms
        ]
    )
    wanted = pl.DataFrame({"term": [f" {form} " for form in forms]})
    pairs = candidates.select(pl.col("^.*_terms$")).join(wanted, how="cross", maintain_order="left_right")
    seen = pairs.select(sightings).to_numpy().reshape(candidates.height, len(forms)) @ counts_for
    return pl.Series((seen * (SATURATION + 1) / (seen + SATURATION)) @ list(query.terms.values()))


def _about_others(query: Query) -> pl.Expr:
    if not query.person_ids:
        return pl.lit(0)
    about = pl.any_horizontal(pl.col("subject_person_ids").list.contains(person) for person in query.person_ids)
    by = pl.col("source_key").is_in(pl.Series(query.source_keys, dtype=pl.String).implode())
    return 1 - pl.when(about).then(1).when(by).then(0.8).otherwise(0)


def _in_period(query: Query) -> pl.Expr:
    """1 for an event of that period or something said in it, and a half for what was told soon after."""
    if query.period is None:
        return pl.lit(0)
    start, end = query.period
    begins, ends, said = pl.col("event_start"), pl.col("event_end"), pl.col("said_day")
    # "In 2023" does not answer a question about one day of it.
    happened = (begins <= end) & (ends >= start) & (ends - begins <= max(LONG_EVENT, end - start))
    told_after = said.is_between(start, min(end, date.max - TOLD_WITHIN) + TOLD_WITHIN)
    return pl.when(happened | said.is_between(start, end)).then(1).when(told_after).then(0.5).otherwise(0)
