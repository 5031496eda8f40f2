"""When cheap recall is enough, when heavy recall runs, and what each returns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import get_args
from zoneinfo import ZoneInfo

import polars as pl

from memsift.errors import SettingsError
from memsift.models.reranker import load_reranker
from memsift.recall.search import Found, Searcher, shortened, summarise
from memsift.records import Filters, Mode, Recall
from memsift.settings import Settings
from memsift.transforms.search.ranking import blend, ordered, rerank_share

MAX_K = 1000
WITHIN_REACH = 0.5  # of the least score: the cross-encoder hardly ever lifts a candidate from further down
LEAST_SHARE = 0.1  # of its usual weight, under which it is not worth running
_DECIDING = r"decided?|agreed?|cho(?:o?se|sen)|pick(?:ed)?|settled?|land(?:ed)? on|go(?:ne)? with|went with|opt(?:ed)?"
WORDING_SIGNALS = {
    "past_decision": re.compile(
        rf"\b(?:(?:did|didn't|have|has|had)\b.{{1,40}}\b(?:{_DECIDING})|decided|agreed|chose|opted|went with|settled on"
        r"|(?:the|our|my|that|their) (?:\w+ )?(?:decision|verdict|conclusion|agreement))\b",
        re.IGNORECASE,
    ),
    "explicit": re.compile(
        r"\b(?:remember|recall|remind me|last time|previously|what do you know about|you know (?:that )?(?:i|my)"
        r"|(?:i|we|you)(?:'ve| have| had)? (?:\w+ )?(?:discussed|talked|spoke|mentioned|said|told)"
        r"|as (?:discussed|mentioned|agreed)|did (?:i|we) (?:ever )?(?:discuss|talk|mention|say|tell)"
        r"|(?:earlier|previous|last) (?:chat|conversation|discussion))\b",
        re.IGNORECASE,
    ),
}


@dataclass(frozen=True)
class Request:
    """One call of recall. `MemoryStore.recall` documents the fields."""

    query: str
    scope: str = "default"
    mode: Mode = "auto"
    k: int | None = None
    min_score: float | None = None
    asker: str | None = None
    conversation: Sequence[str] | None = None
    new_conversation: bool = False
    filters: Filters = field(default_factory=Filters)
    today: date | None = None

    def __post_init__(self) -> None:
        if self.mode not in get_args(Mode):
            raise SettingsError("The mode must be auto, cheap or heavy.")
        if self.k is not None and not 1 <= self.k <= MAX_K:
            raise SettingsError(f"k must be from 1 to {MAX_K}.")
        if self.min_score is not None and not 0 <= self.min_score <= 1:
            raise SettingsError("The minimum score must be from 0 to 1.")


def recall(searcher: Searcher, request: Request) -> Recall:
    """Answer a request from one committed state."""
    options, scope = searcher.settings.recall, searcher.scope(request.scope)
    query = shortened(request.query)
    today = request.today or request.filters.as_of or datetime.now(ZoneInfo(searcher.settings.time.zone)).date()

    def search(summary: str = "") -> Found | None:
        k = request.k or options.heavy_k
        return searcher.search(query, scope, request.filters, asker=request.asker, today=today, summary=summary, k=k)

    reasons = _signals(request, query) if request.mode == "auto" else []
    heavy = request.mode == "heavy" or bool(reasons)
    found = None if request.mode == "heavy" else search()
    if request.mode == "auto" and found and found.ranked["score"][0] >= options.strong_match:
        heavy, reasons = True, [*reasons, "strong_match"]

    k, minimum = (options.heavy_k, options.heavy_min_score) if heavy else (options.cheap_k, options.cheap_min_score)
    minimum = minimum if request.min_score is None else request.min_score
    if heavy:
        summary = summarise(request.conversation, scope) if request.conversation else ""
        if summary or request.mode == "heavy":
            found = search(summary)
        found = found and _reranked(found, f"{query} {summary}".strip(), minimum, searcher.settings)

    chosen = found and found.ranked.filter(pl.col("score") >= minimum).head(request.k or k)
    return Recall(
        query=request.query,
        mode="heavy" if heavy else "cheap",
        reasons=reasons,
        memories=[] if chosen is None else searcher.memories(chosen),
    )


def _reranked(found: Found, question: str, minimum: float, settings: Settings) -> Found:
    """The cross-encoder is most of the cost, so it reads only the candidates whose fate it could change."""
    options = settings.recall
    share = rerank_share(found.query, options)
    passages = found.ranked.head(options.rerank_depth).filter(pl.col("score") >= minimum * WITHIN_REACH)["passage"]
    if passages.is_empty() or share < LEAST_SHARE * options.rerank_weight:
        return found
    logits = load_reranker(options.reranker, settings.encoder.runtime)([(question, passage) for passage in passages])
    blended = blend(found.ranked, pl.Series(logits), share)
    return found._replace(ranked=ordered(blended, found.query, found.rivals, options))


def _signals(request: Request, query: str) -> list[str]:
    fired = [name for name, wording in WORDING_SIGNALS.items() if wording.search(query.replace("’", "'"))]
    is_new = request.new_conversation or (request.conversation is not None and not request.conversation)
    return [*fired, "new_conversation"] if is_new else fired
