"""The record of each run: one small JSON file under runs/. It holds no chat text."""

import uuid
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from memsift._version import __version__
from memsift.errors import MemsiftError
from memsift.reports.figures import figures_of
from memsift.stages.history import COUNTED, ORDER
from memsift.store.checksums import damage
from memsift.store.run_files import (
    find_run,
    held_files,
    held_problem,
    new_record_file,
    read_record,
    record_files,
    write_record,
)
from memsift.store.snapshot import Snapshot

Run = dict[str, Any]


class MainRecall(NamedTuple):
    """The one figure of an evaluation that headlines and trends follow."""

    mode: str
    metric: str
    value: float
    baseline: float
    same_ranker: float | None  # release 0.1 did not measure it

    @property
    def name(self) -> str:
        return f"{self.mode.capitalize()} {self.metric}"


def record_run(
    store: Snapshot,
    *,
    inputs: list[str],
    counts: dict[str, int],
    seconds: dict[str, float],
    evaluation: dict[str, Any] | None,
    pareto: list[dict[str, Any]] | None,
    lasting: dict[str, Any] | None = None,
    failed_windows: Sequence[dict[str, str]] = (),
    run_id: str | None = None,
    held_as: str | None = None,
) -> Run:
    """Record a run that has left `store`. `reasons`, `active` and `stored_share` describe the whole store.

    `held_as` is the id of the state that a held run made and gave up, which is the one that it evaluated.
    """
    with figures_of(store, "messages", "decisions", "memories") as figures:
        (totals,), reasons = figures("totals"), figures("reasons")
    now = datetime.now(UTC)
    run: Run = {
        "run_id": run_id or uuid.uuid4().hex[:8],
        "held": held_as is not None,
        "time": now.isoformat(timespec="seconds"),
        "commit_id": held_as or store.manifest.commit_id,
        "version": __version__,
        "settings": store.manifest.settings,
        "inputs": [path.encode(errors="replace").decode() for path in inputs],  # a file's name need not be UTF-8
        "counts": counts,
        "seconds": seconds,
        "messages": totals["messages"],
        "active": totals["active"],
        "tiers": {"lasting": totals["lasting"], "detail": totals["active"] - totals["lasting"]},
        "stored_share": totals["stored_share"],
        "reasons": {row["reason"]: row["sentences"] for row in reasons},
        "evaluation": evaluation,
        "pareto": pareto,
        "lasting": lasting,
        "failed_windows": list(failed_windows),
    }
    write_record(new_record_file(store.root, run["run_id"]), run)
    return run


def read_runs(root: Path, last: int | None = None) -> list[Run]:
    """The records of all runs, or of the `last` few, oldest first."""
    # Records are only history: one that is damaged, or pruned meanwhile, must not stop tonight's run.
    return list(filter(None, map(read_record, record_files(root)[-last if last else 0 :])))


def list_runs(store: Snapshot) -> list[Run]:
    """A line for each run, oldest first. One that ingested only, or was killed after its commit, has no record."""
    lines: dict[str, tuple[datetime, Run]] = {}
    for file in record_files(store.root):
        if run := read_record(file):
            ended = datetime.strptime(file.name[:21], "%Y%m%dT%H%M%S%f").replace(tzinfo=UTC)
            counts = {name: run["counts"].get(name, 0) for name in COUNTED}
            lines[run["run_id"]] = ended, run | counts | {"held": run.get("held", False), "undone": False}
    for run in store.read("history").iter_rows(named=True):
        lines[run["run_id"]] = run["time"], run | {"time": run["time"].isoformat(timespec="seconds"), "held": False}
    fields = ("run_id", "time", "inputs", *COUNTED, "held", "undone")
    return [{name: run[name] for name in fields} for _, run in sorted(lines.values(), key=lambda line: line[0])]


def changes_of(store: Snapshot, given: str | None) -> tuple[Run, pl.DataFrame | None]:
    """The line of a run, by default the last, and what it did to the memories, if that is still kept."""
    lines = {run["run_id"]: run for run in list_runs(store)}
    if not lines:
        raise MemsiftError("This store has had no run yet.")
    run = lines[next(reversed(lines)) if given is None else find_run(given, lines)]
    return run, kept_changes(store, run["run_id"], any(run[name] for name in COUNTED))


def kept_changes(store: Snapshot, run_id: str, had_any: bool) -> pl.DataFrame | None:
    """A run's rows of the `diffs` table, or those that it would have had if it was held."""
    for file in held_files(store.root):
        if file.name.startswith(f"held-{run_id}-"):
            if problem := held_problem(file):
                raise damage(file, problem)
            return pl.read_parquet(file, glob=False)
    kept = store.read("history", pl.col("run_id") == run_id, pl.col("run") >= store.manifest.history_from)
    if had_any and kept.is_empty():
        return None
    rows = store.read("diffs", pl.col("run").is_in(kept["run"].implode()))
    return rows.sort(pl.col("change").cast(ORDER, strict=False), "scope", "text", "memory_id")


def main_recall(evaluation: dict[str, Any]) -> MainRecall:
    """Recall of the first mode at the number of memories that it returns. Any deeper, the baseline would have more."""
    mode, k = next(iter(evaluation["k"].items()))
    metric = f"recall@{k}"
    same_ranker = evaluation["same_ranker"][mode][metric] if "same_ranker" in evaluation else None
    return MainRecall(mode, metric, evaluation["metrics"][mode][metric], evaluation["baseline"][metric], same_ranker)


def changed_settings(before: Mapping[str, Any], now: Mapping[str, Any]) -> dict[str, list[Any]]:
    """The old and the new value of each setting that two records both have, and disagree on."""
    return {name: [before[name], value] for name, value in now.items() if before.get(name, value) != value}
