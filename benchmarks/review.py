"""What verdicts gain on other messages: `python -m benchmarks.review FOLDER...`.

Each folder holds `messages.jsonl` and `lasting.jsonl`. The labels answer the first 200 items of `review` that come from
the first half of the messages, and the figures are those of the second half.
"""

import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from memsift.cli.main import app
from memsift.edits.curate import Correction, correct_all
from memsift.edits.review import queue
from memsift.reports.evaluation.labels import with_verdicts
from memsift.reports.evaluation.lasting import WORD_CHARS, against_file, figures, reaches, tallies
from memsift.reports.evaluation.lasting_file import read_lasting
from memsift.reports.results import measure_lasting
from memsift.reports.tuning.worth import choose_min_worth
from memsift.settings import Settings
from memsift.store.snapshot import Snapshot, among
from memsift.transforms.consolidation.memories import MEMORY_ID

VERDICTS = 200
SETTINGS = Settings()


def measure(folder: Path, store: Path) -> dict[str, object]:
    """The second half's figures as shipped, with the threshold that `tune` chooses, and after `train`."""
    facts, gate = read_lasting(folder / "lasting.jsonl"), SETTINGS.gate
    _call("run", folder / "messages.jsonl", "--direct", "--store", store)
    built, order = Snapshot.open(store), pl.read_ndjson(folder / "messages.jsonl")["id"]
    first_half = among("source_id", order.head(len(order) // 2))
    reviewed, unseen = (built.read("messages", half) for half in (first_half, ~first_half))

    def on_unseen(snapshot: Snapshot, min_worth: float) -> dict[str, float]:
        cases = against_file(snapshot, facts, gate).cases.filter(among("message", unseen["message_id"]))
        totals = tallies(cases, reaches(min_worth))[1].sum(axis=0)
        return {name: round(float(value), 3) for name, value in figures(totals).items()} | {"facts": int(totals[2])}

    shipped, verdicts = on_unseen(built, gate.min_worth), _verdicts(built, reviewed, facts)
    correct_all(store, SETTINGS, verdicts)
    corrected = Snapshot.open(store)
    labelled = measure_lasting(corrected, SETTINGS, None, with_verdicts(corrected, None))
    min_worth = choose_min_worth(labelled, gate)["chosen"].get("gate.min_worth", gate.min_worth)
    tuned = on_unseen(corrected, min_worth) | {"min_worth": min_worth}
    head = store.with_suffix(".npz")
    _call("train", "--output", head, "--store", store)
    _call("run", "--direct", "--allow-removal", "--set", f"scorer.head={head}", "--store", store)
    trained = on_unseen(Snapshot.open(store), gate.min_worth)
    return {"verdicts": len(verdicts), "shipped": shipped, "tuned": tuned, "trained": trained}


def _verdicts(store: Snapshot, messages: pl.DataFrame, facts: pl.DataFrame) -> list[Correction]:
    """The labels do not tell a detail from junk, so what is not lasting stays stored or dropped, as it is."""
    sources = store.read("drafts").join(messages.select("message_id", "source_id"), on="message_id")
    items = queue(store, SETTINGS.gate, scope=None, limit=store.count("drafts")).filter(pl.col("later_id").is_null())
    items = items.join(sources.select("source_id", id=MEMORY_ID), on="id", maintain_order="left")
    labels, verdicts = facts.select("id", "words").rows_by_key("id"), []
    for memory_id, source_id, text, now in items.select("id", "source_id", "memory", "now").iter_rows():
        said = [words for (words,) in labels.get(source_id, ())]
        if any(word.lower()[:WORD_CHARS] in text.lower() for words in said for word in words or ()):
            verdicts.append(Correction(memory_id, "lasting"))
        elif None not in said:
            verdicts.append(Correction(memory_id, "rejected" if now == "dropped" else "detail"))
    return verdicts[:VERDICTS]


def _call(*arguments: object) -> None:
    with redirect_stdout(StringIO()), redirect_stderr(errors := StringIO()):
        failed = app(list(map(str, arguments)), standalone_mode=False)
    if failed:
        sys.exit(errors.getvalue())


if __name__ == "__main__":
    for given in map(Path, sys.argv[1:]):
        with TemporaryDirectory() as scratch:
            print(json.dumps({given.name: measure(given, Path(scratch, "store"))}), flush=True)
