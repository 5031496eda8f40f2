"""One search of one scope: understand the request, fetch candidates from LanceDB, and rank them."""

import math
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from memsift.models.encoder import Vectors, load_encoder
from memsift.recall.filters import during, involving, scope_condition, search_conditions
from memsift.recall.people import Roster, source_keys
from memsift.records import Filters, Memory, Person
from memsift.settings import Settings, as_built
from memsift.store.snapshot import Snapshot
from memsift.transforms.english.dates import find_period
from memsift.transforms.schemas import MEMORIES
from memsift.transforms.search.documents import FEATURES
from memsift.transforms.search.intent import intent
from memsift.transforms.search.ranking import Query, rank
from memsift.transforms.search.terms import related_terms, terms

if TYPE_CHECKING:
    from memsift.store.vector_index import VectorIndex

SCOPES_KEPT = 256
MAX_TERMS = 32
LEAST_QUERY_WEIGHT = 0.7  # of the weight of a word that no memory has
# Of a longer request, the two ends are read: that is where people put the question beside a pasted document.
MAX_QUERY_CHARS = 2000
_SELF = re.compile(r"\b(?:i|me|my|mine|myself)\b", re.IGNORECASE)
_FIRST_PERSON = {"does": "do", "is": "am", "has": "have"}
_AGREEMENT = re.compile(r"\b(?:[Dd]oes|[Ii]s|[Hh]as)(?= I\b)")
_RECORD = pl.Struct(MEMORIES)
_SEARCHES = ThreadPoolExecutor(min(3, pl.thread_pool_size()), thread_name_prefix="memsift-search")


@dataclass(frozen=True)
class Scope:
    """What a search needs to know of one scope."""

    condition: str
    size: int
    roster: Roster
    term_counts: dict[str, int]

    def rarity(self, term: str) -> float:
        """BM25's inverse document frequency, smoothed so that it still means something in a tiny scope."""
        return math.log(1 + (self.size + 10) / (self.term_counts.get(term, 0) + 0.5))


class Searcher:
    """Searches one committed state, with the encoder and index weights that it was built with."""

    def __init__(self, store: Snapshot, settings: Settings) -> None:
        self.store = store
        self.settings = as_built(store.manifest.settings, settings)
        self.scope = lru_cache(SCOPES_KEPT)(self._load_scope)

    @cached_property
    def _index(self) -> "VectorIndex":
        from memsift.store.vector_index import VectorIndex

        return VectorIndex(self.store)

    def search(
        self, text: str, scope: Scope, filters: Filters, *, asker: str | None, today: date, summary: str = "", k: int
    ) -> pl.DataFrame | None:
        """Candidates with their `odds`, or None if there are none."""
        where = [
            scope.condition,
            *search_conditions(filters, scope.roster, tiered=bool(self.store.manifest.indexed_with)),
        ]
        if not scope.size or not text.strip():
            return None
        query, vector, searched_terms = self._understand(shortened(text), summary, scope, asker, today)
        narrowed = [involving(query.person_ids, query.source_keys)] if query.person_ids else []
        narrowed += [during(*query.period)] if query.period else []

        index, limit = self._index, max(self.settings.recall.candidates, 2 * k)
        searches = [_SEARCHES.submit(index.nearest, vector, " AND ".join(where + narrowed), limit, scope.size)]
        if narrowed:  # a name or a date in the query may be beside the point
            searches.append(_SEARCHES.submit(index.nearest, vector, " AND ".join(where), limit // 2 + 1, scope.size))
        if searched_terms:
            searches.append(_SEARCHES.submit(index.matching, searched_terms, " AND ".join(where), limit))
        row_ids = {row_id for search in searches for row_id in search.result()}
        if not row_ids:
            return None
        rows = index.take(row_ids, ("features", "vector"))
        candidates = rows.select(
            "_rowid",
            pl.col("features").str.json_decode(FEATURES).struct.unnest(),
            cosine=pl.Series(np.einsum("ij,j->i", rows["vector"].to_numpy(), vector)),
        )
        return rank(candidates, query, self.settings.index, self.settings.recall)

    def memories(self, chosen: pl.DataFrame) -> list[Memory]:
        """The memories of scored candidates, in their order."""
        if chosen.is_empty():
            return []
        records = self._index.take(chosen["_rowid"], ["record"])
        rows = dict(records.select("_rowid", pl.col("record").str.json_decode(_RECORD)).iter_rows())
        scores = chosen.select("_rowid", pl.col("score").round(4)).iter_rows()
        return [Memory._from_row({**rows[row_id], "score": score}, self.settings.time.zone) for row_id, score in scores]

    def _load_scope(self, name: str) -> Scope:
        this = pl.col("scope") == name
        counts = self.store.read("terms", this)
        return Scope(
            scope_condition(name),
            self.store.count("memories", this),
            Roster(self.store.read("people", this)),
            dict(zip(counts["term"], counts["memories"], strict=True)),
        )

    def _understand(
        self, text: str, summary: str, scope: Scope, asker: str | None, today: date
    ) -> tuple[Query, Vectors, list[str]]:
        people, first_person = _people_named(text, scope.roster)
        oneself = scope.roster.matching(asker) if asker and _SELF.search(text) else []
        people += oneself
        people = people or _people_named(summary, scope.roster)[0]

        share = self.settings.recall.summary_weight
        own, background, names = terms(pl.Series([first_person, summary, " ".join(p.name for p in people)]))
        weights = {term: share * scope.rarity(term) for term in background}
        weights |= {term: scope.rarity(term) for term in own}
        kept = sorted(weights, key=lambda term: (term not in scope.term_counts, -weights[term]))[:MAX_TERMS]
        # One common word, however surely found, says less than a query that is found in full.
        total = max(sum(weights[term] for term in kept), LEAST_QUERY_WEIGHT * scope.rarity(""))

        vectors = load_encoder(self.settings.encoder).encode([first_person, summary] if summary else [first_person])
        vector = vectors[0] + share * vectors[1:].sum(axis=0)
        query = Query(
            terms={term: weights[term] / total for term in kept},
            person_ids=tuple(person.person_id for person in people),
            source_keys=source_keys(people),
            related={term: sorted(related_terms().get(term, set()) & scope.term_counts.keys()) for term in kept},
            intent=intent(text, [*own, *background], names_someone=bool(people)),
            of_oneself=bool(oneself),
            period=find_period(text, today),
        )
        return query, vector / np.linalg.norm(vector), [*kept, *names]


def shortened(text: str) -> str:
    """A request of a length that is quick to search with, as valid Unicode."""
    half = MAX_QUERY_CHARS // 2
    text = text if len(text) <= MAX_QUERY_CHARS else f"{text[:half]} {text[-half:]}"
    return text.encode(errors="replace").decode()


def _people_named(text: str, roster: Roster) -> tuple[list[Person], str]:
    """Whom the text names, and the text with speakers' names in the first person, as they speak of themselves."""
    named: list[Person] = []
    for start, end, people in reversed(roster.named_in(text)):
        named += people
        if any(person.handle for person in people):
            possessive = text[end : end + 2] in ("'s", "’s")
            text = text[:start] + ("my" if possessive else "I") + text[end + 2 * possessive :]
    return named, _AGREEMENT.sub(lambda verb: _FIRST_PERSON[verb[0].lower()], text)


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
