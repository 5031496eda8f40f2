"""What stays of a sentence that states several facts, when only some of them are forgotten."""

from collections import defaultdict

import polars as pl

from memsift.store.snapshot import Snapshot, among
from memsift.transforms.english.words import FACT_GAP
from memsift.transforms.outcomes import SENTENCE


def spared_facts(store: Snapshot, memory_ids: list[str]) -> dict[str, dict[str, str]]:
    """By message, each such sentence and what takes its place: the other facts, parted so that they keep their ids."""
    gone = store.read("citations", among("memory_id", memory_ids))
    these = among("message_id", gone["message_id"])
    whole = store.read("decisions", these, pl.col("text") == pl.col("statement")).select(*SENTENCE, typed="text")
    others = (
        store.read("drafts", these, pl.col("accepted"), pl.col("span").is_not_null())
        .join(gone, on=SENTENCE, how="semi")
        .join(gone, on=[*SENTENCE, "fact"], how="anti")
        .join(whole, on=SENTENCE)
    )
    spared: dict[str, dict[str, str]] = defaultdict(dict)
    for (message_id, typed), facts in others.group_by("message_id", "typed"):
        words = dict(facts.select("fact", "embedded").iter_rows())
        places = (words.get(fact, "") for fact in range(max(*words, 1) + 1))
        spared[str(message_id)][str(typed)] = f" {FACT_GAP} ".join(places).strip()
    return spared
