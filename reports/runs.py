"""The record of each run: one small JSON file under runs/. It holds no chat text, since `forget` leaves it alone."""

import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from memsift._version import __version__
from memsift.reports.figures import figures_of
from memsift.store.manifest import written_whole
from memsift.store.snapshot import Snapshot

Run = dict[str, Any]

RUNS = "runs"


class MainRecall(NamedTuple):
    """The one figure of an evaluation that headlines and trends follow."""

    mode: str
    metric: str
    value: float
    baseline: float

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
    failed_windows: Sequence[dict[str, str]] = (),
) -> Run:
    """Record a run that has committed `store`. `reasons`, `active` and `stored_share` describe the whole store."""
    with figures_of(store, "messages", "decisions", "memories") as figures:
        (totals,), reasons = figures("totals"), figures("reasons")
    now = datetime.now(UTC)
    run = {
        "time": now.isoformat(timespec="seconds"),
        "commit_id": store.manifest.commit_id,
        "version": __version__,
        "settings": store.manifest.settings,
        "inputs": [path.encode(errors="replace").decode() for path in inputs],  # a file's name need not be UTF-8
        "counts": counts,
        "seconds": seconds,
        "messages": totals["messages"],
        "active": totals["active"],
        "stored_share": totals["stored_share"],
        "reasons": {row["reason"]: row["sentences"] for row in reasons},
        "evaluation": evaluation,
        "pareto": pareto,
        "failed_windows": list(failed_windows),
    }
    with written_whole(store.root / RUNS / f"{now:%Y%m%dT%H%M%S%f}-{uuid.uuid4().hex[:8]}.json") as partial:
        partial.write_bytes(orjson.dumps(run, option=orjson.OPT_SERIALIZE_NUMPY))
    return run


def read_runs(root: Path, last: int | None = None) -> list[Run]:
    """The records of all runs, or of the `last` few, oldest first."""
    runs = []
    for name in sorted(path.name for path in (root / RUNS).glob("[0-9]*.json"))[-last if last else 0 :]:
        # Records are only history: one that is damaged, or pruned meanwhile, must not stop tonight's run.
        with suppress(FileNotFoundError, orjson.JSONDecodeError):
            runs.append(orjson.loads((root / RUNS / name).read_bytes()))
    return runs


def main_recall(evaluation: dict[str, Any]) -> MainRecall:
    """Recall of the first mode at the number of memories that it returns. Any deeper, the baseline would have more."""
    mode, k = next(iter(evaluation["k"].items()))
    metric = f"recall@{k}"
    return MainRecall(mode, metric, evaluation["metrics"][mode][metric], evaluation["baseline"][metric])


def changed_settings(before: Mapping[str, Any], now: Mapping[str, Any]) -> dict[str, list[Any]]:
    """The old and the new value of each setting that two records both have, and disagree on."""
    return {name: [before[name], value] for name, value in now.items() if before.get(name, value) != value}
