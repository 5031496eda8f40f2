"""All that `eval` and `tune` find out, as the plain data that `--json` prints and their pages show."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl

from memsift._version import __version__
from memsift.errors import MemsiftError
from memsift.records import Mode
from memsift.reports.evaluation.comparison import Baseline, compare, read_baseline, regressions
from memsift.reports.evaluation.drift import drift, outcomes
from memsift.reports.evaluation.gates import Gate
from memsift.reports.evaluation.labels import facts_lost, guard_quality, match_labels, uncovered_share
from memsift.reports.evaluation.recall import depth, evaluate, questions_digest, require_same_settings, stored_share
from memsift.reports.evaluation.sampling import labellable
from memsift.reports.tuning.choice import Constraint, split, tune
from memsift.reports.tuning.sweep import current, gather_scores, judged_sentences, one_at_a_time, steps
from memsift.settings import Settings, as_built, flat
from memsift.stages.progress import Progress, silent
from memsift.store.snapshot import Snapshot, read_current

Result = dict[str, Any]


@dataclass(frozen=True)
class Asking:
    """Questions, and how to ask them. `k` and `min_score` are as recall takes them."""

    questions: pl.DataFrame
    modes: Sequence[Mode]
    k: int | None = None
    min_score: float | None = None


def eval_result(
    store: Snapshot,
    settings: Settings,
    asking: Asking | None,
    *,
    labels: pl.DataFrame | None = None,
    gates: Sequence[Gate] = (),
    baseline: Path | None = None,
    text: bool = True,
    progress: Progress = silent,
) -> Result:
    """Judge a store by whatever is given. `baseline` is an earlier result's file, or another store."""
    require_same_settings(store, settings)
    counts = outcomes(store)
    result: Result = {"metrics": {}, "stored_share": round(stored_share(store), 6)}
    checks = []
    if asking:
        earlier = _baseline(baseline, settings, asking, progress) if baseline else None
        result |= _recall(store, settings, asking, [gate.cutoff for gate in gates if gate.cutoff], text, progress)
        if earlier:
            result["comparison"] = compare(earlier, result)
            checks = regressions(result["comparison"])
    if labels is not None:
        result["labels"] = guard_quality(*match_labels(judged_sentences(store, settings), labels), settings)
    checks = [*(gate.check(result) for gate in gates), *checks]
    return result | {
        "outcomes": counts,
        "drift": drift(store, counts),
        "checks": [asdict(check) for check in checks],
        "version": __version__,
    }


def tune_result(
    store: Snapshot,
    settings: Settings,
    asking: Asking | None,
    constraint: Constraint,
    *,
    labels: pl.DataFrame | None = None,
    progress: Progress = silent,
) -> Result:
    """With questions, the front and a confirmed choice; without, what each threshold flips. Labels add facts lost."""
    require_judged(store, settings)
    result: Result = {}
    if labels is not None:
        labelled, unmatched = match_labels(judged_sentences(store, settings), labels)
        if not labellable(labelled)["keep"].any():
            raise MemsiftError("No sentence of this store is labelled keep. Start from `memsift tune --sample FILE`.")
        used, uncovered = labellable(labelled)["keep"].count(), round(uncovered_share(labelled), 4)
        result["labels"] = {"used": used, "not_in_store": unmatched.height, "uncovered_share": uncovered}
    if asking is None:
        table = steps(gather_scores(store, None, settings, progress=progress), settings)
        if labels is not None:
            table = table.join(facts_lost(labelled, one_at_a_time(settings)), on="setting", maintain_order="left")
        return result | {"steps": table.with_columns(current=pl.col("setting") == 0).drop("setting").to_dicts()}

    halves, (mode,) = split(asking.questions), asking.modes
    scores = gather_scores(store, halves, settings, mode=mode, k=asking.k, progress=progress)
    result |= tune(store, scores, halves, settings, constraint, mode=mode, progress=progress)
    if labels is not None:
        lost = facts_lost(labelled, [current(settings), current(settings) | result["chosen"]]).drop("setting")
        for name, figures in zip(("now", "chosen"), lost.to_dicts(), strict=True):
            result["confirmation"][name] |= figures
    return result


def require_judged(store: Snapshot, settings: Settings) -> None:
    """Refuse to tune a store that these settings did not build, or in which there is nothing to tune."""
    require_same_settings(store, settings)
    if not store.count("drafts"):
        raise MemsiftError(
            "No sentence has passed the rules yet, so there is nothing to tune. Run `memsift run` first."
        )


def _recall(
    store: Snapshot, settings: Settings, asking: Asking, cutoffs: Sequence[int], text: bool, progress: Progress
) -> Result:
    found = evaluate(
        store,
        asking.questions,
        settings,
        modes=asking.modes,
        k=asking.k,
        min_score=asking.min_score,
        cutoffs=cutoffs,
        progress=progress,
    )
    measured = store.manifest.settings | flat(settings, "recall")
    return found.summary() | {"settings": measured, "per_question": found.per_question(text=text)}


def _baseline(path: Path, settings: Settings, asking: Asking, progress: Progress) -> Baseline:
    def measure(other: Snapshot) -> Result:
        return _recall(other, as_built(other.manifest.settings, settings), asking, (), False, progress)

    baseline = Baseline(**read_current(path, measure)) if path.is_dir() else read_baseline(path)
    depths = {str(mode): depth(settings, mode, asking.k) for mode in asking.modes}
    baseline.require_comparable(questions_digest(asking.questions), depths, asking.min_score)
    return baseline
