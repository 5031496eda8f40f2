"""The stages that need no model, at 100,000 and 1,000,000 messages: ingest, rules, extraction and consolidation.

With no label scores to drop anything, more drafts reach consolidation than in a real run.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from benchmarks.harness import messages, timed, write_lines
from memsift.settings import Settings
from memsift.stages.ingest import ingest
from memsift.stages.judge import Judged, draft
from memsift.stages.measure import guard
from memsift.stages.publish import consolidate_scopes
from memsift.store.snapshot import among
from memsift.store.transaction import writing

# Consolidation holds one scope at a time, so the largest scope sets its memory.
SCOPE_MESSAGES = 100_000


def stages(export: Path, root: Path) -> None:
    """Run them, shard by shard as a run does."""
    settings = Settings()
    with writing(root, 0, create=True) as store:
        ingest(store, [export], settings)
        parts = store.read("parts")
        for _, shard in parts.group_by(pl.col("messages").cum_sum() // settings.run.shard_messages):
            guarded = guard(store.read("messages", among("part_id", shard["part_id"])), settings)
            drafts = draft(guarded, settings)
            store.append("drafts", drafts.with_columns(accepted=pl.col("reason").is_null()))
        consolidate_scopes(store, Judged(scopes=tuple(parts["scope"].unique())), settings)


def measure(small: int = 100_000) -> dict[str, Any]:
    """Each size in a process of its own."""
    costs = {}
    for count in (small, 10 * small):
        with TemporaryDirectory() as folder:
            rows = (row | {"scope": str(number // SCOPE_MESSAGES)} for number, row in enumerate(messages(count)))
            export = write_lines(Path(folder, "export.jsonl"), rows)
            costs[count] = timed("-m", "benchmarks.model_free", export, Path(folder, "store"))
    return {
        "seconds": {count: cost.seconds for count, cost in costs.items()},
        "peak_mb": {count: cost.peak_mb for count, cost in costs.items()},
        "time_ratio": round(costs[10 * small].seconds / costs[small].seconds, 1),
    }


if __name__ == "__main__":
    stages(*map(Path, sys.argv[1:]))
