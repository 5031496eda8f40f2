"""Recall lost by the 8-bit encoder, against sentence-transformers at full precision.

`python -m benchmarks.precision QUESTIONS EXPORT...` measures on your own data, and not on the demo's.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import memsift
from memsift import data

DEMO = data.ROOT / "demo"


def measure(questions: Path = DEMO / "questions.jsonl", *exports: Path) -> dict[str, float]:
    """Cheap recall@10, with thresholds off, on a store built each way."""
    figures = {}
    for runtime in ("onnx", "torch"):
        settings = ("--set", f"encoder.runtime={runtime}", "--set", "input.user=ana")
        with TemporaryDirectory() as folder:
            memsift("run", *(exports or (DEMO / "slack", DEMO / "chatgpt")), *settings, store=Path(folder))
            flags = ("--questions", questions, "--mode", "cheap", "-k", 30, "--min-score", 0, "--json")
            result = json.loads(memsift("eval", *flags, *settings, store=Path(folder)).stdout)
        figures[runtime] = result["metrics"]["cheap"]["recall@10"]
    return figures | {"lost": round(figures["torch"] - figures["onnx"], 4)}


if __name__ == "__main__":
    print(json.dumps(measure(*map(Path, sys.argv[1:]))))
