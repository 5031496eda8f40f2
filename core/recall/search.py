"""One search of one scope: understand the request, fetch candidates from LanceDB, and rank them."""

import math
import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from memsift.models.calibration import Calibration, calibration
from memsift.models.encoder import Prompts, Vectors, load_encoder, search_prompts
from memsift.models.requests import classify
from memsift.models.selector import tagger
from memsift.recall.filters import during, involving, scope_condition, search_conditions
from memsift.recall.people import Roster, source_keys
from memsift.records import Filters, Memory, Person
from memsift.settings import Settings, as_built
from memsift.stages.score import base_encoder
from memsift.store.snapshot import Snapshot, among
from memsift.transforms.english.dates import find_period
from memsift.transforms.english.parsing import Word
from memsift.transforms.schemas import MEMORIES
from memsift.transforms.search import intent as wording
from memsift.transforms.search.documents import FEATURES
from memsift.transforms.search.intent import Intent
from memsift.transforms.search.ranking import Asker, Query, ordered, rank
from memsift.transforms.search.terms import related_terms, terms

if TYPE_CHECKING:
    from memsift.store.vector_index import VectorIndex

SCOPES_KEPT = 256
MAX_TERMS = 32
LEAST_QUERY_WEIGHT = 0.7  # of the weight of a word that no memory has
# Of a longer request, the two ends are read: that is where people put the question beside a pasted document.
MAX_QUERY_CHARS = 2000
NEWEST_DEPTH = 5  # times the usual candidates, since the latest of many like memories need not be the nearest
_RECORD = pl.Struct(MEMORIES)
_SEARCHES = ThreadPoolExecutor(min(3, pl.thread_pool_size()), thread_name_prefix="memsift-search")


@dataclass(frozen=True)
class Scope:
    """What a search needs to know of one scope."""

    condition: str
    size: int
    roster: Roster
    term_counts: dict[str, int]
    rivals: pl.DataFrame  # the changes that were too doubtful to apply

    def rarity(self, term: str) -> float:
        """BM25's inverse document frequency, smoothed so that it still means something in a tiny scope."""
        return math.log(1 + (self.size + 10) / (self.term_counts.get(term, 0) + 0.5))


class Found(NamedTuple):
    """Candidates with their `score`, best first, and what is needed to order them again."""

    ranked: pl.DataFrame
    query: Query
    rivals: pl.DataFrame


class Searcher:
    """Searches one committed state, with the encoder and index weights that it was built with."""

    def __init__(self, store: Snapshot, settings: Settings) -> None:
        self.store = store
        self.settings = as_built(store.manifest.settings, settings)
        self.scope = lru_cache(SCOPES_KEPT)(self._load_scope)
        self._current = bool(store.manifest.indexed_with)  # release 0.1 indexed no tiers, and used no prompts

    @cached_property
    def _index(self) -> "VectorIndex":
        from memsift.store.vector_index import VectorIndex

        return VectorIndex(self.store)

    @cached_property
    def _prompts(self) -> Prompts:
        return search_prompts(self.settings.encoder.model) if self._current else Prompts()

    @cached_property
    def _calibration(self) -> Calibration:
        return calibration(self.settings.encoder, self._prompts)

    def search(
        self, text: str, scope: Scope, filters: Filters, *, asker: str | None, today: date, summary: str = "", k: int
    ) -> Found | None:
        """The candidates, or None if there are none."""
        where = " AND ".join([scope.condition, *search_conditions(filters, scope.roster, tiered=self._current)])
        if not scope.size or not text.strip():
            return None
        query, vector, searched_terms = self._understand(shortened(text), summary, scope, asker, today)
        narrowed = [involving(query.person_ids, query.source_keys)] if query.person_ids else []
        narrowed += [during(*query.period)] if query.period else []

        index, options = self._index, self.settings.recall
        limit = max(options.candidates, 2 * k) * (NEWEST_DEPTH if query.newest else 1)
        searches = [_SEARCHES.submit(index.nearest, vector, " AND ".join([where, *narrowed]), limit, scope.size)]
        if narrowed:  # a name or a date in the query may be beside the point
            searches.append(_SEARCHES.submit(index.nearest, vector, where, limit // 2 + 1, scope.size))
        if searched_terms:
            searches.append(_SEARCHES.submit(index.matching, searched_terms, where, limit))
        if not (row_ids := {row_id for search in searches for row_id in search.result()}):
            return None
        ranked = rank(self._candidates(row_ids, vector), query, self.settings.index, options)
        # A question about a period wants what held then.
        rivals = scope.rivals.filter(query.period is None, among("later_id", ranked["memory_id"]))
        return Found(ordered(ranked, query, rivals, options), query, rivals) if ranked.height else None

    def memories(self, chosen: pl.DataFrame) -> list[Memory]:
        """The memories of scored candidates, in their order."""
        if chosen.is_empty():
            return []
        records = self._index.take(chosen["_rowid"], ["record"])
        rows = dict(records.select("_rowid", pl.col("record").str.json_decode(_RECORD)).iter_rows())
        scores = chosen.select("_rowid", pl.col("score").round(4)).iter_rows()
        return [Memory._from_row({**rows[row_id], "score": score}, self.settings.time.zone) for row_id, score in scores]

    def _candidates(self, row_ids: set[int], vector: Vectors) -> pl.DataFrame:
        rows = self._index.take(row_ids, ("features", "vector"))
        return rows.select(
            "_rowid",
            pl.col("features").str.json_decode(FEATURES).struct.unnest(),
            cosine=pl.Series(self._calibration.similarity(rows["vector"].to_numpy(), vector)),
        )

    def _load_scope(self, name: str) -> Scope:
        this = pl.col("scope") == name
        counts = self.store.read("terms", this)
        return Scope(
            scope_condition(name),
            self.store.count("memories", this),
            Roster(self.store.read("people", this)),
            dict(zip(counts["term"], counts["memories"], strict=True)),
            self.store.read("changes", this, ~pl.col("applied")).select("memory_id", "later_id", sureness="score"),
        )

    def _understand(
        self, text: str, summary: str, scope: Scope, asker: str | None, today: date
    ) -> tuple[Query, Vectors, list[str]]:
        words, summary_words = wording.read_words([text, summary], tagger(self.settings.encoder.model))
        named, first_person = _people_named(words, scope.roster)
        intent, vector = self._read(words, first_person, summary)
        oneself = scope.roster.asking(asker) if asker else []
        of_self = bool(asker) and wording.speaks_of_self(words, intent)
        of_oneself = of_self and all(person in oneself for person in named)
        only_of_oneself = of_oneself and wording.asks_only_of_self(words, intent)
        people = named + (oneself if of_self else [])
        people = people if people or of_self else _people_named(summary_words, scope.roster)[0]

        own_name = " ".join(map(scope.roster.short_name, oneself[:1]))
        texts = [first_person, summary, " ".join(person.name for person in people), own_name]
        own, background, names, name_terms = terms(pl.Series(texts))
        if named:
            intent = intent.naming_someone(and_nothing_else=set(own) <= set(names))
        if summary:
            intent = intent.going_on()
        weights = {term: self.settings.recall.summary_weight * scope.rarity(term) for term in background}
        weights |= {term: scope.rarity(term) for term in own}
        kept = sorted(weights, key=lambda term: (term not in scope.term_counts, -weights[term]))[:MAX_TERMS]
        # One common word, however surely found, says less than a query that is found in full.
        total = max(sum(weights[term] for term in kept), LEAST_QUERY_WEIGHT * scope.rarity(""))

        period = find_period(words, today)
        query = Query(
            terms={term: weights[term] / total for term in kept},
            person_ids=_ids(people),
            source_keys=source_keys(people),
            related={term: sorted(related_terms().get(term, set()) & scope.term_counts.keys()) for term in kept},
            intent=intent,
            asker=Asker(_ids(oneself), source_keys(oneself), tuple(name_terms)) if asker else None,
            of_oneself=of_oneself,
            only_of_oneself=only_of_oneself,
            period=period,
            newest=period is None and wording.wants_newest(words),
        )
        return query, vector, [*kept, *names]

    def _read(self, words: Sequence[Word], text: str, summary: str) -> tuple[Intent, Vectors]:
        """A request's kind, and the vector to search with. For advice, that leans towards its topic's memories."""
        encoder, base, options = self.settings.encoder, base_encoder(self.settings), self.settings.recall
        texts = [text, summary] if summary else [text]
        vectors = load_encoder(encoder).encode([self._prompts.query + each for each in texts])
        is_base = encoder.identity() == base.identity() and not self._prompts.query
        intent, topics = classify(words, vectors[0] if is_base else load_encoder(base).encode([text])[0])
        vectors = self._calibration.distinct(vectors)
        vector = vectors[0] + options.summary_weight * vectors[1:].sum(axis=0)
        # Squared, so that a question which might be advice is hardly moved.
        leaning = options.topic_weight * intent.advice**2 * self._calibration.towards(topics)
        return intent, vector / np.linalg.norm(vector) + leaning


def shortened(text: str) -> str:
    """A request of a length that is quick to search with, as valid Unicode."""
    half = MAX_QUERY_CHARS // 2
    text = text if len(text) <= MAX_QUERY_CHARS else f"{text[:half]} {text[-half:]}"
    return text.encode(errors="replace").decode()


def _ids(people: Iterable[Person]) -> tuple[str, ...]:
    return tuple(person.person_id for person in people)


def _people_named(words: Sequence[Word], roster: Roster) -> tuple[list[Person], str]:
    """Whom the words name, and their text with speakers' names in the first person, as they speak of themselves."""
    spans = roster.named_in(words)
    speakers = [span for span, people in spans if any(person.handle for person in people)]
    return [person for _, people in spans for person in people], wording.in_first_person(words, speakers)


def summarise(turns: Sequence[str], scope: Scope, max_chars: int = 300) -> str:
    """The sentences of the last turns that say most about this scope's memories, recent ones first in line."""
    sentences = [s[:max_chars] for turn in turns[-8:] for s in re.split(r"(?<=[.!?])\s+|\n+", shortened(turn)) if s]
    worth = [
        sum(scope.rarity(term) for term in found if term in scope.term_counts) * 0.9 ** (len(sentences) - number)
        for number, found in enumerate(terms(pl.Series(sentences, dtype=pl.String)).to_list())
    ]
    chosen = []
    for number in sorted(range(len(sentences)), key=lambda number: -worth[number]):
        if worth[number] and len(sentences[number]) <= max_chars:
            chosen.append(number)
            max_chars -= len(sentences[number]) + 1
    return " ".join(sentences[number] for number in sorted(chosen))
