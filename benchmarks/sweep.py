"""How long a sweep of 200 settings takes once scores are cached, and how far its estimates are from real runs.

`python -m benchmarks.sweep QUESTIONS EXPORT...` measures on your own data, and not on the demo's.
"""

import json
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import memsift
from memsift import data
from memsift.reports.evaluation.questions import SCORABLE, read_questions
from memsift.reports.evaluation.recall import evaluate
from memsift.reports.tuning.sweep import gather_scores, grid, sweep
from memsift.reports.tuning.trial import trial
from memsift.settings import Settings, changed
from memsift.store.snapshot import Snapshot

DEMO = data.ROOT / "demo"
SETTINGS = 200
REAL_RUNS = 5


def measure(questions: Path = DEMO / "questions.jsonl", *exports: Path) -> dict[str, object]:
    """Cheap recall@3. The real runs are spread evenly from the smallest store of the sweep to the largest."""
    settings, asked = Settings(), read_questions(questions).filter(SCORABLE).with_columns(held_out=False)
    candidates = grid(settings)[:SETTINGS]
    with TemporaryDirectory() as folder:
        memsift("run", *(exports or (DEMO / "slack", DEMO / "chatgpt")), "--set", "input.user=ana", store=Path(folder))
        started = time.perf_counter()
        scores = gather_scores(Snapshot.open(Path(folder)), asked, settings)
        gathered, cpu = time.perf_counter(), time.process_time()
        points = sweep(scores, asked, candidates, [settings.recall.cheap_min_score])
        seconds, cpu_seconds = time.perf_counter() - gathered, time.process_time() - cpu

        distinct, runs = points.unique("stored_share", keep="first", maintain_order=True).sort("stored_share"), []
        for step in range(REAL_RUNS):
            point = distinct.row(step * (distinct.height - 1) // (REAL_RUNS - 1), named=True)
            tried = changed(settings, candidates[point["setting"]])
            with trial(Path(folder), tried) as built:
                real = evaluate(built, asked, tried, modes=["cheap"]).summary()
            runs.append(
                {
                    "stored_share": [round(point["stored_share"], 4), round(real["stored_share"], 4)],
                    "recall": [round(point["recall"], 4), round(real["metrics"]["cheap"][f"recall@{scores.k}"], 4)],
                }
            )
    errors = {
        f"largest_{name}_error": round(max(abs(run[name][0] - run[name][1]) for run in runs), 4) for name in runs[0]
    }
    return {
        "settings": len(candidates),
        "questions": asked.height,
        "scoring_seconds": round(gathered - started, 2),
        "sweep_seconds": round(seconds, 2),
        "sweep_cpu_seconds": round(cpu_seconds, 2),
        **errors,
        "estimated_and_real": runs,
    }


if __name__ == "__main__":
    print(json.dumps(measure(*map(Path, sys.argv[1:]))))
