"""Estimates of what many thresholds would store and recall, from scores that are worked out once.

The store is built on trial with every threshold at its loosest, and each question is asked of it once. Any stricter
setting only takes memories out of that store and those rankings, which is a query.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import polars as pl

from memsift.recall.policy import MAX_K, Request, recall
from memsift.recall.search import Searcher
from memsift.records import Mode
from memsift.reports.database import query
from memsift.reports.evaluation.questions import SCORABLE
from memsift.reports.evaluation.recall import depth, find_evidence
from memsift.reports.tuning.trial import trial
from memsift.settings import Settings, as_built, changed, flat
from memsift.stages.corrections import current_corrections
from memsift.stages.progress import Progress, silent
from memsift.store.snapshot import Snapshot, among
from memsift.transforms.consolidation.corrections import OF_ONE
from memsift.transforms.guards.decision import LABEL_GUARDS
from memsift.transforms.outcomes import SENTENCE, apply_gate
from memsift.transforms.schemas import TEXTS, Columns

Thresholds = Mapping[str, float]

MIN_SCORE, MIN_CONFIDENCE = "gate.min_score", "extraction.min_confidence"
MIN_WORTH, MIN_STORABLE = "gate.min_worth", "gate.min_storable"
# The values that are tried of each threshold, loosest first.
STEPS: dict[str, tuple[float, ...]] = {
    MIN_WORTH: (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9),
    MIN_STORABLE: (0, 0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9),
    MIN_SCORE: (0, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.98),
    MIN_CONFIDENCE: (0, 0.4, 0.5, 0.6, 0.7, 0.8),
    **{f"gate.{label}": (1, 0.95, 0.8, 0.5, 0.2) for label in LABEL_GUARDS},
}
# Fewer values of these go into the mixes, whose number is the product.
MIXED = {MIN_SCORE: (0, 0.5, 0.75, 0.9, 0.98), MIN_CONFIDENCE: (0, 0.4, 0.6, 0.7, 0.8)}
# With every detail stored, `min_worth` removes nothing. It stays, since recall treats the two tiers differently.
LOOSEST = {name: tried[0] for name, tried in STEPS.items() if name != MIN_WORTH}
# A ranking is this many times k long, so that k memories are left when a strict setting has removed most.
RANKING_LENGTH, SHORTEST_RANKING = 5, 30
FLIP_EXAMPLES = 3

# What keeps the front of a nightly report quick. `memsift tune` has neither limit.
REPORT_QUESTIONS, REPORT_DRAFTS = 100, 20_000

_DESCRIBING = ("statement", "cites", "outcome", "tier", "stage", "reason", "threshold", "fact")
_SCORES = ("worth", "storable", "score", "confidence", *LABEL_GUARDS)
_DECIDING = ("viable", "exempt", "chosen", "lasting_only", "asked", *_SCORES)


@dataclass(frozen=True)
class Scores:
    """All that a sweep needs."""

    sentences: pl.DataFrame  # what `judged_sentences` gives, with the active memory that each becomes at the loosest
    typed_chars: int
    k: int
    evidence: pl.DataFrame
    rankings: pl.DataFrame  # number, place, memory_id, score, and the messages that it `cites`


def current(settings: Settings) -> dict[str, float]:
    """The thresholds in force."""
    return {name: value for name, value in flat(settings).items() if name in STEPS}


def one_at_a_time(settings: Settings) -> list[dict[str, float]]:
    """The thresholds in force, and then each step of each threshold with the others as they are."""
    now = current(settings)
    return _distinct([now, *({**now, name: value} for name, tried in STEPS.items() for value in tried)])


def grid(settings: Settings) -> list[dict[str, float]]:
    """`one_at_a_time`, and every mix of the three thresholds that move most sentences into or out of the store."""
    now = current(settings)
    names = (MIN_WORTH if settings.gate.lasting_only else MIN_STORABLE, MIN_SCORE, MIN_CONFIDENCE)
    mixes = product(*((*MIXED.get(name, STEPS[name]), now[name]) for name in names))
    mixed = (now | dict(zip(names, values, strict=True)) for values in mixes)
    return _distinct([*one_at_a_time(settings), *mixed])


def judged_sentences(store: Snapshot, settings: Settings) -> pl.DataFrame:
    """Each statement that a person typed, with its decision and what the `keeps` macro needs to decide it again."""
    typed = ((pl.col("role") == "user") | pl.col("trusted")) & ~pl.col("continues")
    added = among("part_id", store.read("parts", pl.col("added"))["part_id"])
    decisions = store.read("decisions", typed).sort(SENTENCE)
    in_full = apply_gate(decisions, settings.gate.model_copy(update={"min_score": 1.0}))["threshold"]
    # A draft cites more than its statement does: also the message from which a pronoun was resolved.
    drafts = store.read("drafts", pl.col("reason").is_null()).explode("source_message_ids")
    viable = drafts.group_by(SENTENCE).agg(
        pl.col("storable").max(),
        cites="source_message_ids",
        viable=True,
        judged=pl.col("worth").is_not_null().any(),
        worth=pl.col("worth").filter(~pl.col("leans")).max(),  # what cannot stand alone is never lasting
        continued=pl.col("continued").drop_nulls().first(),
    )
    sentences = (
        decisions.drop("worth", "storable")
        .with_columns(
            asked=pl.when(~added).then(in_full * ~pl.col("asked_for")),
            exempt=added | pl.col("trusted"),
            chosen=added | pl.col("trusted") | pl.col("asked_for") | (not settings.gate.enabled),
        )
        .join(viable, on=SENTENCE, how="left", maintain_order="left")
        .with_columns(pl.col("viable").fill_null(False), lasting_only=pl.col("judged") & settings.gate.lasting_only)
    )
    heads = sentences.drop_nulls("continued").select(pl.col("continued").struct.unnest(), head=pl.struct(_DECIDING))
    described = sentences.select(*SENTENCE, *_DESCRIBING, *_DECIDING)
    return described.join(heads, on=SENTENCE, how="left", maintain_order="left")


def gather_scores(
    store: Snapshot,
    questions: pl.DataFrame | None,
    settings: Settings,
    *,
    mode: Mode = "cheap",
    k: int | None = None,
    progress: Progress = silent,
) -> Scores:
    """Build the loosest store on trial, and rank its memories for each question."""
    k, loosest, rows = depth(settings, mode, k), changed(settings, {**LOOSEST, "gate.lasting_only": False}), []
    with trial(store.root, loosest, searchable=questions is not None, progress=progress) as loose:
        active = loose.read("memories", pl.col("status") == "active")
        memories = active.select("memory_id", chars=pl.col("text").str.len_chars())
        citations = loose.read("citations").join(memories, on="memory_id").select(*SENTENCE, "memory_id", "chars")
        by_hand = current_corrections(loose, OF_ONE).select(*SENTENCE, corrected=True)
        citations = citations.join(by_hand, on=SENTENCE, how="left")
        sentences = judged_sentences(store, settings).join(citations.unique(SENTENCE), on=SENTENCE, how="left")
        evidence = pl.DataFrame()
        if questions is not None:
            evidence, searcher = find_evidence(loose, questions), Searcher(loose, loosest)
            length = min(max(RANKING_LENGTH * k, SHORTEST_RANKING), MAX_K)
            for done, (number, text, scope) in enumerate(questions["number", "question", "scope"].iter_rows(), 1):
                found = recall(searcher, Request(text, scope, mode, k=length, min_score=0)).memories
                rows += [
                    (number, place, memory.memory_id, memory.score, list(memory.source_message_ids))
                    for place, memory in enumerate(found)
                ]
                progress("Ranking memories", done, questions.height)
        typed_chars = query("stored_share", {}, loose)["typed"].item()
    schema: Columns = {
        "number": pl.Int64,
        "place": pl.Int64,
        "memory_id": pl.String,
        "score": pl.Float64,
        "cites": TEXTS,
    }
    return Scores(sentences, typed_chars, k, evidence, pl.DataFrame(rows, schema=schema, orient="row"))


def settings_table(candidates: Iterable[Thresholds]) -> pl.DataFrame:
    """Thresholds as the `keeps` macro takes them, numbered by `setting`. Scores are 32-bit, so these must be too."""
    table = pl.DataFrame([dict(each) for each in candidates], schema=dict.fromkeys(STEPS, pl.Float32))
    return table.rename(lambda name: name.partition(".")[2]).with_row_index("setting")


def stored_shares(scores: Scores, candidates: list[dict[str, float]]) -> pl.DataFrame:
    """For each `setting`, which is its place among the candidates, the `stored_share` and the number of `memories`."""
    tables = {"settings": settings_table(candidates), "sentences": scores.sentences}
    return query("sweep_share", tables, typed=scores.typed_chars).sort("setting")


def sweep(
    scores: Scores, questions: pl.DataFrame, candidates: list[dict[str, float]], min_scores: Iterable[float]
) -> pl.DataFrame:
    """`stored_shares` with `recall` and memories `returned`, for each `min_recall_score` and value of `held_out`."""
    tables = {
        "settings": settings_table(candidates),
        "sentences": scores.sentences,
        "rankings": scores.rankings,
        "evidence": scores.evidence,
        "questions": questions.select("number", "held_out", wanted=pl.col("evidence").list.len()),
    }
    recalled = query("sweep_recall", tables, k=scores.k, min_scores=sorted({float(each) for each in min_scores}))
    return recalled.join(stored_shares(scores, candidates), on="setting").sort("setting", "min_recall_score")


def steps(scores: Scores, settings: Settings) -> pl.DataFrame:
    """Each `threshold` at each `value`, with the others as they are: what is stored, and the sentences that flip.

    `setting` is the row's place in `one_at_a_time`.
    """
    now, candidates, rows = current(settings), one_at_a_time(settings), []
    for name, tried in STEPS.items():
        values = sorted({*tried, now[name]}, reverse=tried[0] > tried[-1])
        numbers, here = [candidates.index({**now, name: value}) for value in values], values.index(now[name])
        for at, value in enumerate(values):
            rows.append((name, float(value), numbers[at], numbers[at + (at < here) - (at > here)]))
    schema = {"threshold": pl.String, "value": pl.Float64, "setting": pl.UInt32, "nearer": pl.UInt32}
    table = pl.DataFrame(rows, schema=schema, orient="row")
    tables = {
        "settings": settings_table(candidates),
        "sentences": scores.sentences,
        "steps": table.select("setting", "nearer").unique(),
    }
    for figures in (stored_shares(scores, candidates), query("sweep_flips", tables, examples=FLIP_EXAMPLES)):
        table = table.join(figures, on="setting", maintain_order="left")
    return table.drop("nearer")


def with_front(points: pl.DataFrame) -> pl.DataFrame:
    """Points by stored share, with `on_front` for those that recall more than every smaller store."""
    best_so_far = pl.col("recall").cum_max().shift(fill_value=-1)
    ordered = points.sort("stored_share", "recall", "setting", descending=[False, True, False])
    return ordered.with_columns(on_front=pl.col("recall") > best_so_far)


def pareto(store: Snapshot, questions: pl.DataFrame, settings: Settings) -> list[dict[str, Any]]:
    """Text-free points for the report: cheap recall against stored share. It takes the writer's lock.

    They are estimated on a sample of REPORT_QUESTIONS. A store of more than REPORT_DRAFTS drafts has none.
    """
    if store.count("drafts") > REPORT_DRAFTS:
        return []
    settings = as_built(store.manifest.settings, settings)
    asked = questions.filter(SCORABLE).sort("key").head(REPORT_QUESTIONS).with_columns(held_out=False)
    candidates, scores = grid(settings), gather_scores(store, asked, settings)
    points = with_front(sweep(scores, asked, candidates, [settings.recall.cheap_min_score]))
    return [
        {
            "stored_share": round(point["stored_share"], 4),
            "recall": round(point["recall"], 4),
            "on_front": point["on_front"],
            "current": point["setting"] == 0,
            "settings": candidates[point["setting"]],
            "metric": f"recall@{scores.k}",
            "questions": asked.height,
        }
        for point in points.iter_rows(named=True)
    ]


def _distinct(candidates: Iterable[dict[str, float]]) -> list[dict[str, float]]:
    return list({tuple(each[name] for name in STEPS): each for each in candidates}.values())
