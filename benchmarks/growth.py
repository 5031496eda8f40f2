"""A store ten times as large: the cost of building it, of a night with 1% more, and of recall from it."""

import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.harness import memsift, messages, write_lines
from memsift import data, open_store

RECALL_MEMORIES = 100_000
WARM_UP = 10


def recall_latency(store: Path) -> dict[str, Any]:
    """Milliseconds through the Python API, warm, for the demo's questions. All memories are in one scope."""
    lines = (data.ROOT / "demo/questions.jsonl").read_text(encoding="utf-8").splitlines()
    questions, handle = [json.loads(line)["question"] for line in lines], open_store(store)
    figures: dict[str, Any] = {"memories": handle.table("memories").height}
    for mode in ("cheap", "heavy"):
        times = []
        for question in questions[:WARM_UP] + questions * 2:
            started = time.perf_counter()
            handle.recall(question, mode=mode, min_score=0)
            times.append(1000 * (time.perf_counter() - started))
        figures |= {f"{mode}_p{share}_ms": round(np.percentile(times[WARM_UP:], share), 1) for share in (50, 95)}
    return figures


def measure(small: int = 10_000) -> dict[str, Any]:
    """A night's share leaves out start-up: what a run of ten messages takes."""
    large = 10 * small
    with TemporaryDirectory() as name:
        folder = Path(name)

        def run(store: str, count: int, first: int = 0) -> Any:
            export = write_lines(folder / f"{store}-{first}.jsonl", messages(count, first))
            return memsift("run", export, store=folder / store)

        start_up = run("tiny", 10).seconds
        ten, hundred = run("small", small), run("large", large)
        night = run("large", large // 100, large).seconds
        nothing_new = memsift("run", folder / "large-0.jsonl", store=folder / "large").seconds
        if (missing := RECALL_MEMORIES - open_store(folder / "large").table("memories").height) > 0:
            run("large", int(missing * 1.3), 2 * large)
        return {
            "seconds": {small: ten.seconds, large: hundred.seconds},
            "peak_mb": {small: ten.peak_mb, large: hundred.peak_mb},
            "time_ratio": round(hundred.seconds / ten.seconds, 1),
            "start_up_seconds": start_up,
            "night_seconds": night,
            "night_share": round((night - start_up) / (hundred.seconds - start_up), 3),
            "nothing_new_seconds": nothing_new,
            "list_seconds": memsift("list", "--limit", 20, store=folder / "small").seconds,
            "recall": recall_latency(folder / "large"),
        }
