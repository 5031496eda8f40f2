"""What the approximate index of a large scope loses, against comparing every vector.

`python -m benchmarks.approximate QUESTIONS EXPORT...` measures on your own data, and not on the demo's. All of it must
be in the default scope, where generated chat is added until the index is in use.
"""

import json
import sys
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.harness import memsift, messages, write_lines
from memsift import data, open_store
from memsift.store import vector_index

DEMO = data.ROOT / "demo"
K, FILLER_MESSAGES = 10, 4000


def compare(store: Path, questions: Path) -> dict[str, float]:
    """Cheap recall@10 each way, with thresholds off, and the share of the exact first ten that the index misses."""
    handle, asked = open_store(store), [json.loads(line) for line in questions.read_text(encoding="utf-8").splitlines()]
    source = dict(handle.table("messages").select("message_id", "source_id").rows())
    figures: dict[str, float] = {"memories": handle.table("memories").height}
    found = {}
    for way, exact_rows in (("exact", sys.maxsize), ("approximate", vector_index.EXACT_ROWS)):
        with patch.object(vector_index, "EXACT_ROWS", exact_rows):
            answers = [handle.recall(each["question"], mode="cheap", k=K, min_score=0).memories for each in asked]
        found[way] = [{memory.memory_id for memory in answer} for answer in answers]
        cited = [{source[each] for memory in answer for each in memory.source_message_ids} for answer in answers]
        figures[way] = mean(
            mean(each in ids for each in question["evidence"]) for question, ids in zip(asked, cited, strict=True)
        )
    missed = mean(len(exact - approximate) / K for exact, approximate in zip(*found.values(), strict=True))
    figures |= {"lost": figures["exact"] - figures["approximate"], "first_ten_missed": missed}
    return {name: round(value, 4) for name, value in figures.items()}


def measure(questions: Path = DEMO / "questions.jsonl", *exports: Path) -> dict[str, float]:
    """Build a scope that is just large enough, and `compare`."""
    with TemporaryDirectory() as name:
        store, first, settings = Path(name, "store"), 0, ("--set", "input.user=ana")
        memsift("run", *(exports or (DEMO / "slack", DEMO / "chatgpt")), *settings, store=store)
        while open_store(store).table("memories").height <= vector_index.EXACT_ROWS:
            filler = write_lines(Path(name, f"{first}.jsonl"), messages(FILLER_MESSAGES, first))
            memsift("run", filler, "--trusted", *settings, store=store)
            first += FILLER_MESSAGES
        return compare(store, questions)


if __name__ == "__main__":
    print(json.dumps(measure(*map(Path, sys.argv[1:]))))
