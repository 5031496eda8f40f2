"""Choosing thresholds on one half of the questions, and checking the choice for real on the other."""

from dataclasses import asdict, dataclass
from itertools import cycle
from typing import Any, Literal

import polars as pl

from memsift import data
from memsift.errors import MemsiftError
from memsift.recall.policy import Request, recall
from memsift.recall.search import Searcher
from memsift.records import Mode
from memsift.reports.evaluation.comparison import Paired, paired
from memsift.reports.evaluation.questions import SCORABLE
from memsift.reports.evaluation.recall import Evaluation, evaluate, stored_share
from memsift.reports.tuning.sweep import Scores, current, grid, sweep, with_front
from memsift.reports.tuning.trial import trial
from memsift.settings import Settings, changed, flat
from memsift.stages.progress import Progress, silent
from memsift.store.snapshot import Snapshot
from memsift.transforms.ids import digest

RECALL_MIN_SCORES = (0, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
UNRELATED_REQUESTS = 50
# With fewer held-out questions, most memories have none, and removing them looks free.
ENOUGH_QUESTIONS = 50
_ROUNDING = 1e-6

Verdict = Literal["confirmed", "uncertain", "too_few", "refuted"]


@dataclass(frozen=True)
class Constraint:
    """What a choice must meet."""

    kind: Literal["within", "min_recall", "max_share"]
    limit: float

    def __str__(self) -> str:
        return {
            "within": f"the smallest store within {self.limit:g} of the best recall",
            "min_recall": f"the smallest store with a recall of {self.limit:g} or more",
            "max_share": f"the best recall with a stored share of {self.limit:g} or less",
        }[self.kind]

    def met_by(self, front: pl.DataFrame) -> pl.DataFrame:
        """The points of a front that meet it, best first."""
        best, smallest = front["recall"][-1], front["stored_share"][0]
        if self.kind == "max_share":
            met, nearest = front.filter(pl.col("stored_share") <= self.limit).reverse(), f"smallest is {smallest:.3f}"
        else:
            least = best - self.limit if self.kind == "within" else self.limit
            met, nearest = front.filter(pl.col("recall") >= least - _ROUNDING), f"best is {best:.3f}"
        if met.is_empty():
            raise MemsiftError(f"No setting gives {self}: the {nearest}. Ease the constraint.")
        return met

    def verdict(self, test: Paired, interval: list[float], questions: int) -> Verdict:
        """Whether real recall on held-out questions meets it, misses it by what chance explains, or misses it clearly.

        Choosing the best of many settings on those questions would flatter it, so `within` is held to the one in force.
        """
        met: Verdict = "confirmed" if questions >= ENOUGH_QUESTIONS else "too_few"
        if self.kind == "max_share":
            return met  # `tune` passes over a setting whose real share is too large
        value, at_best, least = (
            (test.change, test.interval[1], -self.limit)
            if self.kind == "within"
            else (test.now, interval[1], self.limit)
        )
        return met if value >= least - _ROUNDING else "uncertain" if at_best >= least else "refuted"


def split(questions: pl.DataFrame) -> pl.DataFrame:
    """The scorable questions, half of them `held_out`. Those that start from the same evidence stay together."""
    group = digest("scope", pl.col("evidence").list.sort().list.first()).rank("dense")
    halves = questions.filter(SCORABLE).with_columns(held_out=group % 2 == 0)
    if not halves["held_out"].any():
        raise MemsiftError(
            "Tuning needs questions on two messages at least: it chooses on one half and checks on the other."
        )
    return halves


def tune(
    store: Snapshot,
    scores: Scores,
    halves: pl.DataFrame,
    settings: Settings,
    constraint: Constraint,
    *,
    mode: Mode = "cheap",
    progress: Progress = silent,
) -> dict[str, Any]:
    """The front, the choice, its real figures, and what recall's own minimum score would do to it. It has no text."""
    now, candidates, metric = current(settings), grid(settings), f"recall@{scores.k}"
    minimum = flat(settings)[f"recall.{mode}_min_score"]
    # Of settings that do the same, the one that changes least is wanted, and `with_front` takes the first.
    candidates.sort(key=lambda each: (len(_changes(each, now)), sum(abs(each[name] - now[name]) for name in now)))
    points = with_front(_by_half(sweep(scores, halves, candidates, [minimum])))
    held_out = halves.filter("held_out")

    def measure(snapshot: Snapshot, built_with: Settings) -> Evaluation:
        return evaluate(snapshot, held_out, built_with, modes=[mode], k=scores.k, progress=progress)

    before = after = measure(store, settings)
    for chosen in constraint.met_by(points.filter("on_front"))["setting"]:
        tuned = changed(settings, candidates[chosen])
        with trial(store.root, tuned, progress=progress) as built:
            # An estimate just under the limit may be just over it in fact.
            if constraint.kind != "max_share" or stored_share(built) <= constraint.limit:
                after = measure(built, tuned) if chosen else before
                unrelated = _unrelated_scores(Searcher(built, tuned), halves["scope"], mode)
                break
    else:
        raise MemsiftError(f"No setting gives {constraint} in a real run. Ease the constraint.")

    scored = (each.scores.filter(system=mode, metric=metric).sort("number") for each in (before, after))
    test = paired(*(each["value"].to_list() for each in scored))
    real = {"now": _real(before, mode, metric), "chosen": _real(after, mode, metric)}
    minimums = _by_half(sweep(scores, halves, [candidates[chosen]], [*RECALL_MIN_SCORES, minimum]))
    return {
        "mode": mode,
        "metric": metric,
        "constraint": str(constraint),
        "questions": {"tuning": halves.height - held_out.height, "held_out": held_out.height},
        "unknown_evidence": scores.evidence["message_id"].null_count(),
        "points": [
            {"changes": _changes(candidates[point["setting"]], now), "chosen": point.pop("setting") == chosen, **point}
            for point in points.drop("min_recall_score", "returned").iter_rows(named=True)
        ],
        "chosen": _changes(candidates[chosen], now),
        "confirmation": {
            **real,
            "test": asdict(test),
            "verdict": constraint.verdict(test, real["chosen"]["interval"], held_out.height),
        },
        "recall_min_score": minimum,
        "recall_min_scores": [
            row
            | {"unrelated_answered": sum(score >= row["min_recall_score"] for score in unrelated) / UNRELATED_REQUESTS}
            for row in minimums.select("min_recall_score", "recall", "held_out_recall", "returned").to_dicts()
        ],
    }


def _unrelated_scores(searcher: Searcher, scopes: pl.Series, mode: Mode) -> list[float]:
    """The best score of each request that needs no memory and finds one. Questions alone would favour no minimum."""
    requests = (data.ROOT / "demo" / "no_memory_requests.txt").read_text(encoding="utf-8").splitlines()
    spread = requests[:: len(requests) // UNRELATED_REQUESTS][:UNRELATED_REQUESTS]
    asked = (Request(text, scope, mode, k=1, min_score=0) for text, scope in zip(spread, cycle(scopes.unique().sort())))
    return [memory.score or 0 for request in asked for memory in recall(searcher, request).memories]


def _changes(thresholds: dict[str, float], now: dict[str, float]) -> dict[str, float]:
    return {name: value for name, value in thresholds.items() if value != now[name]}


def _by_half(swept: pl.DataFrame) -> pl.DataFrame:
    """A row for each setting, whose `recall` is that of the tuning half."""
    key = ("setting", "min_recall_score")
    held_out = swept.filter("held_out").select(*key, held_out_recall="recall")
    return swept.filter(held_out=False).drop("held_out").join(held_out, on=key, maintain_order="left")


def _real(evaluation: Evaluation, mode: str, metric: str) -> dict[str, Any]:
    summary = evaluation.summary()
    return {
        "stored_share": summary["stored_share"],
        "recall": summary["metrics"][mode][metric],
        "interval": summary["intervals"][mode][metric],
    }
