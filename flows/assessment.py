"""The step of a run that measures recall."""

from typing import Any

import polars as pl

from memsift._version import __version__
from memsift.records import Mode
from memsift.reports.evaluation.gates import Gate
from memsift.reports.evaluation.recall import evaluate
from memsift.reports.runs import read_runs
from memsift.reports.tuning.sweep import pareto
from memsift.settings import Settings, fingerprint
from memsift.stages.progress import Progress
from memsift.store.snapshot import Snapshot

# Heavy recall runs a cross-encoder on every question, so these are measured only when a gate names them.
COSTLY_MODES: tuple[Mode, ...] = ("heavy", "auto")


def assess(
    store: Snapshot, questions: pl.DataFrame, settings: Settings, gates: list[Gate], progress: Progress
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The evaluation's summary and the Pareto front, which are the last run's if nothing they rest on has changed."""
    modes: list[Mode] = ["cheap", *(mode for mode in COSTLY_MODES if any(gate.mode == mode for gate in gates))]
    cutoffs = sorted({gate.cutoff for gate in gates if gate.cutoff})
    basis = fingerprint(__version__, store.manifest.commit_id, questions.rows(), settings.recall, modes, cutoffs)
    for last in read_runs(store.root, last=1):
        if (last["evaluation"] or {}).get("basis") == basis:
            return last["evaluation"], last["pareto"]
    summary = evaluate(store, questions, settings, modes=modes, cutoffs=cutoffs, progress=progress).summary()
    return summary | {"basis": basis}, pareto(store, questions, settings)
