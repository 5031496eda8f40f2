"""The stage that measures recall and the lasting memories, and holds a state against the gates."""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from memsift._version import __version__
from memsift.records import Mode
from memsift.reports.evaluation import recall
from memsift.reports.evaluation.gates import Gate, failed_gates
from memsift.reports.evaluation.lasting import against_file
from memsift.reports.figures import figures_of
from memsift.reports.runs import read_runs
from memsift.reports.tuning.sweep import pareto
from memsift.settings import Settings, as_built, fingerprint
from memsift.stages.progress import Progress
from memsift.store.snapshot import Snapshot

# Heavy recall runs a cross-encoder on every question, so these are measured only when a gate names them.
COSTLY_MODES: tuple[Mode, ...] = ("heavy", "auto")


@dataclass(frozen=True)
class Measured:
    """An evaluation's summary, and the Pareto front once that is known."""

    summary: dict[str, Any]
    front: list[dict[str, Any]] | None = None


def evaluate(
    store: Snapshot, questions: pl.DataFrame, settings: Settings, gates: list[Gate], progress: Progress
) -> Measured:
    """Measure a state, committed or not. The figures are the last run's if nothing that they rest on has changed."""
    modes: list[Mode] = ["cheap", *(mode for mode in COSTLY_MODES if any(gate.mode == mode for gate in gates))]
    cutoffs = sorted({gate.cutoff for gate in gates if gate.cutoff})
    basis = fingerprint(__version__, store.state_id, questions.rows(), settings.recall, modes, cutoffs)
    for last in read_runs(store.root, last=1):
        if (last["evaluation"] or {}).get("basis") == basis:
            return Measured(last["evaluation"], last["pareto"])
    summary = recall.evaluate(store, questions, settings, modes=modes, cutoffs=cutoffs, progress=progress).summary()
    return Measured(summary | {"basis": basis})


def evaluate_lasting(store: Snapshot, facts: pl.DataFrame, settings: Settings) -> dict[str, Any]:
    """The lasting figures of a state against a file's facts, without any text."""
    gate = as_built(store.manifest.settings, settings).gate
    return against_file(store, facts, gate).summary(gate)


def with_front(measured: Measured, store: Snapshot, questions: pl.DataFrame, settings: Settings) -> Measured:
    """Add the Pareto front, which is tried out on the committed state."""
    return replace(measured, front=pareto(store, questions, settings)) if measured.front is None else measured


def failures(
    store: Snapshot, measured: Measured | None, lasting: dict[str, Any] | None, gates: list[Gate]
) -> list[str]:
    """A line for each gate that the state fails."""
    if measured or not gates:
        return failed_gates(measured.summary | (lasting or {}), gates) if measured else []
    with figures_of(store, "messages", "decisions", "memories") as figures:
        return failed_gates(
            {"metrics": {}, "stored_share": figures("totals")[0]["stored_share"], **(lasting or {})}, gates
        )
