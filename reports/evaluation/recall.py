"""How much of each question's evidence recall finds, and what became of the rest."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from memsift.errors import MemsiftError
from memsift.recall.policy import Request, recall
from memsift.recall.search import Searcher
from memsift.records import Mode
from memsift.reports.database import query
from memsift.reports.evaluation.keep_everything import search_messages
from memsift.reports.evaluation.questions import SCORABLE
from memsift.reports.evaluation.unfiltered import unfiltered
from memsift.settings import Settings, differences, fingerprint
from memsift.stages.progress import Progress, silent
from memsift.store.snapshot import Snapshot, among
from memsift.transforms.search.terms import terms

CUTOFFS = (1, 3, 5, 10)
BASELINE = "keep_everything"
SAME_RANKER = " over everything"  # after a mode's name
# Where evidence can be lost, in the order of the pipeline, and the same in words.
STAGES = {
    "never_ingested": "never ingested",
    "not_judged": "not judged yet",
    "secret": "masked as a secret",
    "guard": "dropped by a guard",
    "not_extracted": "not extracted",
    "superseded": "superseded",
    "expired": "expired",
    "rejected": "rejected by a person",
    "under_min_score": "under recall's minimum",
    "ranked_too_low": "ranked too low",
}
_CITED = {"system": pl.String, "number": pl.Int64, "message_id": pl.String, "place": pl.Int64}


@dataclass(frozen=True)
class Evaluation:
    """The result of asking a store questions. A system is a recall mode, or one of the two baselines."""

    questions: pl.DataFrame  # those that were scored
    unscored: int
    depths: dict[str, int]  # each mode's k
    min_score: float | None
    evidence: pl.DataFrame  # number, evidence, and message_id, which is null if the store does not know it
    ranks: pl.DataFrame  # system, number, evidence, and rank, which is null if it was not cited
    scores: pl.DataFrame  # system, number, metric, k, value
    misses: pl.DataFrame  # mode, number, evidence, message_id, stage, reason, detail, and the sentence's text
    stored_share: float

    @property
    def unknown(self) -> pl.DataFrame:
        """The evidence that the store does not know. It counts as missed."""
        return self.evidence.filter(pl.col("message_id").is_null())

    def per_question(self, *, text: bool) -> list[dict[str, Any]]:
        """Each question with each mode's `ranks` of its evidence, in the order of the ids, and its `misses`."""
        ranks = self.ranks.sort("evidence").group_by("system", "number").agg("rank").rows_by_key(["system", "number"])
        misses = self.misses if text else self.misses.drop("evidence", "detail", "text")
        missed = misses.rows_by_key("number", named=True)
        asked = self.questions.select("number", "key", "category", *(["question"] if text else []))
        return [
            {
                **question,
                "ranks": {mode: ranks[mode, question["number"]][0][0] for mode in self.depths},
                "misses": missed.get(question["number"], []),
            }
            for question in asked.iter_rows(named=True)
        ]

    def summary(self) -> dict[str, Any]:
        """The figures, ready for JSON and without any chat or question text."""
        means = query("metrics", {"scores": self.scores, "questions": self.questions.select("number", "category")})
        by_category = means.drop_nulls("category").partition_by("category", as_dict=True)
        missed = {mode: self.misses.filter(mode=mode) for mode in self.depths}
        return {
            **_figures(means.filter(pl.col("category").is_null())),
            "categories": {category: _figures(rows) for (category,), rows in sorted(by_category.items())},
            "stored_share": round(self.stored_share, 6),
            "misses": {
                mode: {stage: count for stage in STAGES if (count := (rows["stage"] == stage).sum())}
                for mode, rows in missed.items()
            },
            "miss_reasons": {mode: _reasons(rows) for mode, rows in missed.items()},
            "evidence": self.evidence.n_unique(["number", "evidence"]),
            "unknown_evidence": self.unknown.height,
            "ambiguous_evidence": self.evidence.group_by("number", "evidence").len().filter(pl.col("len") > 1).height,
            "unscored_questions": self.unscored,
            "k": self.depths,
            "min_score": self.min_score,
            "questions_digest": questions_digest(self.questions),
        }


def evaluate(
    store: Snapshot,
    questions: pl.DataFrame,
    settings: Settings,
    *,
    modes: Sequence[Mode] = ("cheap", "heavy"),
    k: int | None = None,
    min_score: float | None = None,
    cutoffs: Iterable[int] = (),
    progress: Progress = silent,
) -> Evaluation:
    """Ask every question in every mode, with `k` and `min_score` as recall takes them.

    Metrics are given at CUTOFFS, at each mode's k and at `cutoffs`. Misses are those at the mode's k.
    """
    require_same_settings(store, settings)
    asked = questions.filter(SCORABLE)
    depths = {str(mode): depth(settings, mode, k) for mode in modes}
    cutoffs = sorted({*CUTOFFS, *depths.values(), *cutoffs})
    evidence = find_evidence(store, asked)

    searcher = Searcher(store, settings)
    cited = [
        _ask(searcher, asked, evidence, Request("", mode=mode, k=k, min_score=min_score), progress) for mode in modes
    ]
    baseline = search_messages(store, asked, searcher.settings.encoder, cutoffs[-1])
    cited.append(baseline.with_columns(system=pl.lit(BASELINE)).select(*_CITED))
    with unfiltered(store, asked["scope"].unique().to_list(), searcher.settings) as everything:
        same_ranker = Searcher(everything, settings)
        for mode in modes:
            found = _ask(
                same_ranker, asked, evidence.clear(), Request("", mode=mode, k=k, min_score=min_score), progress
            )
            cited.append(found.with_columns(system=pl.lit(mode + SAME_RANKER)))
    scored = [*modes, *(mode + SAME_RANKER for mode in modes), BASELINE]
    systems = [*scored, *map(_unlimited, modes)]
    ranks = query("ranks", {"cited": pl.concat(cited), "evidence": evidence}, systems=systems)

    return Evaluation(
        questions=asked,
        unscored=questions.height - asked.height,
        depths=depths,
        min_score=min_score,
        evidence=evidence,
        ranks=ranks.filter(among("system", list(depths))),
        scores=query("question_scores", {"ranks": ranks.filter(among("system", scored))}, cutoffs=cutoffs),
        misses=_trace(store, asked, evidence, pl.concat(_missed(ranks, *each) for each in depths.items())),
        stored_share=stored_share(store),
    )


def stored_share(store: Snapshot) -> float:
    """Characters in active memories, over characters that people typed."""
    stored, typed = query("stored_share", {}, store).row(0)
    return float(stored / typed)


def questions_digest(questions: pl.DataFrame) -> str:
    """The same for the same scorable questions and evidence, in any order."""
    return fingerprint(sorted(questions.filter(SCORABLE)["key"]))


def depth(settings: Settings, mode: Mode, k: int | None) -> int:
    """How many memories a mode returns at most."""
    return k or (settings.recall.cheap_k if mode == "cheap" else settings.recall.heavy_k)


def find_evidence(store: Snapshot, questions: pl.DataFrame) -> pl.DataFrame:
    """A row for each question's `number`, `evidence` and the `message_id` that it names, if any."""
    return query("evidence", {"questions": questions}, store)


def require_same_settings(store: Snapshot, settings: Settings) -> None:
    """Refuse to pass off a store's figures as those of settings that it was not built with."""
    if changes := differences(store.manifest.settings, settings):
        raise MemsiftError(
            f"The store was built with other settings: {', '.join(changes)}. "
            "Run `memsift run` with these settings first, or give those that it was built with."
        )


def _unlimited(mode: str) -> str:
    return f"{mode} without a minimum score"


def _ask(
    searcher: Searcher, questions: pl.DataFrame, evidence: pl.DataFrame, template: Request, progress: Progress
) -> pl.DataFrame:
    """The messages that recall cites. Where the minimum score may have cost evidence, it is asked again without."""
    mode, rows = template.mode, []
    wanted = dict(evidence.drop_nulls().group_by("number").agg("message_id").iter_rows())
    for done, (number, text, scope) in enumerate(questions.select("number", "question", "scope").iter_rows(), 1):
        request = replace(template, query=text, scope=scope)
        reply = recall(searcher, request)
        ids = [cited for memory in reply.memories for cited in memory.source_message_ids]
        rows += [(str(mode), number, cited, place) for place, cited in enumerate(ids)]
        cut_short = request.min_score != 0 and len(reply.memories) < depth(searcher.settings, reply.mode, request.k)
        if cut_short and set(wanted.get(number, ())).difference(ids):
            memories = recall(searcher, replace(request, mode=reply.mode, min_score=0)).memories
            ids = [cited for memory in memories for cited in memory.source_message_ids]
            rows += [(_unlimited(mode), number, cited, place) for place, cited in enumerate(ids)]
        progress(f"Asking in {mode} mode", done, questions.height)
    return pl.DataFrame(rows, schema=_CITED, orient="row")


def _missed(ranks: pl.DataFrame, mode: str, k: int) -> pl.DataFrame:
    found = (pl.col("rank") <= k).fill_null(False)
    near = ranks.filter(system=_unlimited(mode)).select("number", "evidence", near=found)
    return ranks.filter(~found, system=mode).join(near, on=["number", "evidence"])


def _trace(store: Snapshot, questions: pl.DataFrame, evidence: pl.DataFrame, missed: pl.DataFrame) -> pl.DataFrame:
    sentences = store.read("decisions", among("message_id", evidence["message_id"].drop_nulls()))
    # A question names its speaker, and so does every "Hi Ana!".
    names = terms(sentences["speaker_name"].unique()).explode().drop_nulls().implode()
    told = {
        f"{part}_terms": pl.lit(terms(questions[part])).list.set_difference(names) for part in ("question", "answer")
    }
    tables = {
        "missed": missed,
        "evidence": evidence,
        "questions": questions.select("number", **told),
        "sentences": sentences.with_columns(terms=terms(sentences["text"])),
    }
    return query("misses", tables, store)


def _figures(means: pl.DataFrame) -> dict[str, Any]:
    systems = {system: rows for (system,), rows in means.partition_by("system", as_dict=True).items()}
    values, intervals = (
        {system: dict(rows.select("metric", column).iter_rows()) for system, rows in systems.items()}
        for column in ("value", "interval")
    )
    baseline, baseline_intervals = values.pop(BASELINE), intervals.pop(BASELINE)
    same_ranker, same_ranker_intervals = (
        {name.removesuffix(SAME_RANKER): its.pop(name) for name in list(its) if name.endswith(SAME_RANKER)}
        for its in (values, intervals)
    )
    return {
        "questions": means["questions"][0],
        "metrics": values,
        "intervals": intervals,
        "same_ranker": same_ranker,
        "same_ranker_intervals": same_ranker_intervals,
        "baseline": baseline,
        "baseline_intervals": baseline_intervals,
    }


def _reasons(misses: pl.DataFrame) -> dict[str, dict[str, int]]:
    dropped = {stage: misses.filter(stage=stage)["reason"] for stage in ("guard", "not_extracted")}
    return {stage: dict(Counter(reasons).most_common()) for stage, reasons in dropped.items() if len(reasons)}
