"""All that `eval` and `tune` find out, as the plain data that `--json` prints and their pages show."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl

from memsift._version import __version__
from memsift.errors import MemsiftError, SettingsError
from memsift.records import Mode
from memsift.reports.evaluation.comparison import Baseline, compare, read_baseline, regressions
from memsift.reports.evaluation.drift import drift, outcomes
from memsift.reports.evaluation.gates import LASTING, Gate
from memsift.reports.evaluation.labels import facts_lost, guard_quality, match_labels, uncovered_share, with_verdicts
from memsift.reports.evaluation.lasting import Lasting, against_file, against_labels
from memsift.reports.evaluation.questions import SCORABLE
from memsift.reports.evaluation.recall import depth, evaluate, require_same_settings, stored_share
from memsift.reports.evaluation.sampling import labellable
from memsift.reports.tuning.choice import Constraint, split, tune
from memsift.reports.tuning.sweep import current, gather_scores, judged_sentences, one_at_a_time, steps
from memsift.reports.tuning.worth import choose_min_worth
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
    facts: pl.DataFrame | None = None,
    gates: Sequence[Gate] = (),
    baseline: Path | None = None,
    text: bool = True,
    progress: Progress = silent,
) -> Result:
    """Judge a store by whatever is given. `baseline` is an earlier result's file, or another store."""
    require_same_settings(store, settings)
    counts, labels, checks = outcomes(store), with_verdicts(store, labels), []
    if facts is None and (labels is None or not labels["lasting"].any()):
        if gate := next((gate for gate in gates if gate.metric in LASTING), None):
            raise SettingsError(
                f"--fail-under {gate.metric} needs labels. Give --lasting FILE, or run `memsift review`."
            )
        if baseline and not asking:
            raise SettingsError("--baseline needs questions or labels. Give --questions FILE or --lasting FILE.")

    def measure(snapshot: Snapshot, built: Settings, text: bool) -> Result:
        result: Result = {"metrics": {}, "stored_share": round(stored_share(snapshot), 6)}
        if asking:
            result |= _recall(snapshot, built, asking, [gate.cutoff for gate in gates if gate.cutoff], text, progress)
        if lasting := measure_lasting(snapshot, built, facts, labels):
            result |= lasting.summary(built.gate)
            result["lasting_details"] |= lasting.listed(text=text)
        return result | {"settings": snapshot.manifest.settings | flat(built, "recall")}

    def of_store(other: Snapshot) -> Baseline:
        return Baseline(**measure(other, as_built(other.manifest.settings, settings), False))

    earlier = baseline and (read_current(baseline, of_store) if baseline.is_dir() else read_baseline(baseline))
    if earlier and asking and (earlier.k or not earlier.lasting_details):
        depths = {str(mode): depth(settings, mode, asking.k) for mode in asking.modes}
        earlier.require_comparable(asking.questions.filter(SCORABLE)["key"].to_list(), depths, asking.min_score)
    result = measure(store, settings, text)
    if earlier:
        result["comparison"] = compare(earlier, result)
        if not (checks := regressions(result["comparison"])):
            raise MemsiftError("The baseline shares no question or label with this evaluation. Make it again.")
    if labels is not None and labels["keep"].count():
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
    facts: pl.DataFrame | None = None,
    progress: Progress = silent,
) -> Result:
    """With questions, the front and a checked choice; without, what each threshold flips.

    Labels of what to keep add the facts lost, and labels of what is lasting add a choice of `min_worth`.
    """
    require_judged(store, settings)
    result: Result = {}
    given, labels = labels, with_verdicts(store, labels)
    if lasting := measure_lasting(store, settings, facts, labels):
        result["lasting"] = choose_min_worth(lasting, settings.gate)
    if labels is not None:
        labelled, unmatched = match_labels(judged_sentences(store, settings), labels)
        if labellable(labelled)["keep"].any():
            used, uncovered = labellable(labelled)["keep"].count(), round(uncovered_share(labelled), 4)
            result["labels"] = {"used": used, "not_in_store": unmatched.height, "uncovered_share": uncovered}
        elif given is not None:
            raise MemsiftError("No sentence of this store is labelled keep. Start from `memsift tune --sample FILE`.")
    if asking is None:
        table = steps(gather_scores(store, None, settings, progress=progress), settings)
        if "labels" in result:
            table = table.join(facts_lost(labelled, one_at_a_time(settings)), on="setting", maintain_order="left")
        result["chosen"] = result["lasting"]["chosen"] if lasting else {}
        return result | {"steps": table.with_columns(current=pl.col("setting") == 0).drop("setting").to_dicts()}

    halves, (mode,) = split(asking.questions), asking.modes
    scores = gather_scores(store, halves, settings, mode=mode, k=asking.k, progress=progress)
    result |= tune(store, scores, halves, settings, constraint, mode=mode, progress=progress)
    if "labels" in result:
        lost = facts_lost(labelled, [current(settings), current(settings) | result["chosen"]]).drop("setting")
        for name, figures in zip(("now", "chosen"), lost.to_dicts(), strict=True):
            result["confirmation"][name] |= figures
    return result


def measure_lasting(
    store: Snapshot, settings: Settings, facts: pl.DataFrame | None, labels: pl.DataFrame | None
) -> Lasting | None:
    """By a file of facts, or else by labelled sentences, if any of them is labelled lasting."""
    if facts is not None:
        return against_file(store, facts, settings.gate)
    if labels is None or not labels["lasting"].any():
        return None
    return against_labels(labellable(match_labels(judged_sentences(store, settings), labels)[0]), settings.gate)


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
    return found.summary() | {"per_question": found.per_question(text=text)}
