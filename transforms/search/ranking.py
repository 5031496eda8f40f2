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
BORROWED = 0.5  # of the lead that a neighbour's memory has over the asker's
BEST_MATCHES = 3
USUAL_TERMS = 15  # in a message
# People tell of an event for about a week.
TOLD_WITHIN = timedelta(days=7)
LONG_EVENT = timedelta(days=31)


@dataclass(frozen=True)
class Asker:
    """Who makes a request. All of this is empty for someone whom the scope does not know."""

    person_ids: tuple[str, ...] = ()
    source_keys: tuple[str, ...] = ()
    name_terms: tuple[str, ...] = ()  # the terms by which other people's sentences name them


@dataclass(frozen=True)
class Query:
    """A request, understood."""

    terms: dict[str, float]  # each term's share of the query's weight
    person_ids: tuple[str, ...] = ()
    source_keys: tuple[str, ...] = ()
    related: dict[str, list[str]] = field(default_factory=dict)  # other terms that may stand for one
    intent: Intent = field(default_factory=Intent)
    asker: Asker | None = None
    of_oneself: bool = False  # the request concerns the asker, who is then among `person_ids`, and names nobody else
    only_of_oneself: bool = False  # and no fact about anyone else can answer it
    period: tuple[date, date] | None = None
    newest: bool = False  # it asks for the latest of something


def rank(candidates: pl.DataFrame, query: Query, index: IndexOptions, options: RecallOptions) -> pl.DataFrame:
    """Add `odds`, the log-odds of relevance, to rows of FEATURES and `cosine`.

    What no score may bring back is left out: another person's instructions, and their facts where "my" was asked.
    """
    if query.asker:
        candidates = candidates.filter(_by(query.asker.source_keys) | ~_is("own_rule"))
    intent, others = query.intent, _about_others(query)
    prior = (
        options.personal_weight * intent.asks
        + options.advice_weight * intent.advice
        - options.general_penalty * intent.task
        - options.small_talk_penalty * intent.social
    )
    relevance = (
        pl.col("cosine")
        + options.words_weight * pl.col("words")
        + prior
        - options.detail_penalty * (1 - intent.asks) * _is("detail")
        # Someone else's allergy fits the topic of a recipe as well as the asker's own would.
        - options.person_weight * (1 + intent.advice) * others
        + options.date_weight * _in_period(query)
        - options.hearsay_penalty * (pl.col("trust") == "hearsay")
    )
    own, share = pl.col("relevance"), options.conversation_weight
    scored = candidates.with_columns(words=_words_found(candidates, query, index)).with_columns(relevance=relevance)
    if query.asker and query.only_of_oneself:
        # Said beside someone else's name, the asker's sentence seems to be about names, as it is indexed with it.
        theirs = _concerns(query.asker)
        lead = (own.filter(~theirs).max().over("sitting") - own).clip(0).fill_null(0)
        alone = _words_found(scored, query, IndexOptions(message=index.message, previous=0, next=0, nearby=0))
        borrowed = options.words_weight * (pl.col("words") - alone) + BORROWED * lead
        scored = scored.with_columns(own - (lead > 0) * borrowed).filter(theirs)
    if scored.is_empty():
        return scored
    if query.of_oneself:  # once the asker's own deadline is found, other people's are beside the point
        own = own - NOT_ONES_OWN * ((others == 1) & (others != 1).get(own.arg_max()))
    blended = (1 - share) * own + share * own.max().over("sitting")
    return scored.with_columns(odds=(blended - MIDPOINT) / SPREAD)


def rerank_share(query: Query, options: RecallOptions) -> float:
    """The cross-encoder looks for a question's answer, and would bury an allergy that only bears on a recipe."""
    return options.rerank_weight * (1 - query.intent.advice)


def blend(ranked: pl.DataFrame, logits: pl.Series, share: float) -> pl.DataFrame:
    """Mix the cross-encoder's logits for the first rows into `odds`. Rows that it did not read count as its worst."""
    read = ((logits - RERANK_MIDPOINT) / RERANK_SPREAD).cast(pl.Float64)
    read = read.extend_constant(read.min(), ranked.height - len(read))
    return ranked.with_columns(odds=(1 - share) * pl.col("odds") + share * pl.lit(read))


def ordered(ranked: pl.DataFrame, query: Query, rivals: pl.DataFrame, options: RecallOptions) -> pl.DataFrame:
    """Add `score`, and put the best first. `rivals` pair a `memory_id` with a `later_id` that may replace it."""
    repeat, score = ~pl.col("message_id").is_first_distinct(), pl.col("score")
    ranked = ranked.sort("odds", "memory_id", descending=[True, False]).with_columns(
        score=pl.col("odds") - repeat * options.same_message_penalty / SPREAD
    )
    if query.newest:  # the close matches swap scores, so that the newest has the best
        close = score >= score.max() - options.newest_margin / SPREAD
        day = pl.min_horizontal("event_start", "said_day")
        ranked = ranked.sort(close, day, "observed_at", score, descending=True, nulls_last=True)
        ranked = ranked.with_columns(score=pl.when(close).then(score.sort(descending=True)).otherwise(score))
    if rivals.height:
        ranked = _later_rivals_first(ranked, rivals, options.rival_margin / SPREAD)
    ranked = ranked.sort(score, "observed_at", descending=True, nulls_last=True, maintain_order=True)
    return ranked.with_columns(score=1 / (1 + (-score).exp()))


def _later_rivals_first(ranked: pl.DataFrame, rivals: pl.DataFrame, margin: float) -> pl.DataFrame:
    """Give a later rival the earlier one's score, if it is among the best matches anyway, or nearly as good.

    Doubtful rivals are often about different things, and lifting them all would crowd out the answer.
    """
    score, earlier = pl.col("score"), pl.col("earlier")
    among_best = (score >= 0) & (score.rank("min", descending=True) <= BEST_MATCHES)
    while True:  # a lifted memory may have a later rival of its own
        lifts = (
            rivals.join(ranked.select("memory_id", earlier=score), on="memory_id")
            .join(ranked.select("score", later_id="memory_id", best=among_best), on="later_id")
            .filter(earlier > score, pl.col("best") | (earlier - score <= margin * pl.col("sureness") ** 2))
            .group_by(memory_id="later_id")
            .agg(score=earlier.max())
        )
        if lifts.is_empty():
            return ranked
        ranked = ranked.update(lifts, on="memory_id")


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


def _is(feature: str) -> pl.Expr:
    return pl.col(feature).fill_null(False)


def _about(person_ids: tuple[str, ...]) -> pl.Expr:
    return pl.any_horizontal(False, *(pl.col("subject_person_ids").list.contains(person) for person in person_ids))


def _by(source_keys: tuple[str, ...]) -> pl.Expr:
    return pl.col("source_key").is_in(pl.Series(source_keys, dtype=pl.String).implode())


def _concerns(asker: Asker) -> pl.Expr:
    named = [pl.col("own_terms").str.contains(f" {term} ", literal=True) for term in asker.name_terms]
    return _by(asker.source_keys) | _about(asker.person_ids) | pl.all_horizontal(named or False)


def _about_others(query: Query) -> pl.Expr:
    if not query.person_ids and not query.of_oneself:
        return pl.lit(0)
    concerns = _by(query.source_keys) | (_is("shared") & query.of_oneself)
    return 1 - pl.when(_about(query.person_ids)).then(1).when(concerns).then(0.8).otherwise(0)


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
